// What the API's fixed values are called, and the tone in which each is shown.

import { h } from "./dom.js";
import { language, t } from "./language.js";

export const KINDS = {
  review: t("Review"),
  issue: t("Issue analysis"),
  reply: t("Reply"),
  question: t("Question"),
  acknowledge: t("Acknowledgement"),
  recount: t("Recount"),
  help: "/help",
  pause: "/pause",
  dismiss: "/dismiss",
  merge_group: t("Merge group"),
  reflect: t("Reflection"),
  closed: t("Learning"),
  remember: "/remember",
  forget: "/forget",
  init: t("Initialisation"),
  consolidate: t("Consolidation"),
  extract: t("Extraction"),
  tidy: t("Tidying"),
  index: t("Indexing"),
};

export const STATUSES = {
  running: [t("Running"), "busy"],
  complete: [t("Complete"), "good"],
  checks_only: [t("Checks only"), "good"],
  partial: [t("Partial"), "warn"],
  failed: [t("Failed"), "bad"],
  refused: [t("Refused"), "warn"],
  skipped: [t("Skipped")],
  superseded: [t("Superseded")],
};

export const OUTCOMES = {
  fixed: [t("Fixed"), "good"],
  dismissed: [t("Dismissed"), "warn"],
  ignored: [t("Ignored")],
  open: [t("Open"), "busy"],
};

export const SEVERITIES = {
  critical: [t("Critical"), "bad"],
  major: [t("Major"), "warn"],
  minor: [t("Minor")],
  suggestion: [t("Suggestion")],
};

export const READINGS = {
  unread: [t("Unread"), "bad"],
  skipped: [t("Skipped")],
  reviewed: [t("Reviewed"), "good"],
  unchanged: [t("Unchanged")],
};

export const STANDINGS = {
  in_use: [t("In use"), "good"],
  doubted: [t("Low confidence"), "warn"],
  stale: [t("Stale"), "warn"],
  broken: [t("Broken"), "bad"],
};

/** The choices of settings. In English they are shown as they are written in config.yml. */
const CHOICES = {
  critical: t("Critical"),
  major: t("Major"),
  minor: t("Minor"),
  suggestion: t("Suggestion"),
  none: t("None"),
  static: t("Imports alone"),
  ai: t("With the model's links"),
  each: t("Each at once"),
  batched: t("With the next consolidation"),
  direct: t("To the default branch"),
  pull_request: t("Through a pull request"),
  quick: t("Quick"),
  standard: t("Standard"),
  deep: t("Deep"),
  minimal: t("Minimal"),
  low: t("Low"),
  medium: t("Medium"),
  high: t("High"),
  xhigh: t("Very high"),
  max: t("Highest"),
};

export const choiceName = (value) => (language !== "en" && CHOICES[value] ? `${CHOICES[value]} (${value})` : value);

export const countedLater = () =>
  h(
    "small.muted",
    t("GitHub sends no event for a thumbs-down. It is counted at the next review, or when the pull request closes."),
  );

export function badge(names, value) {
  const [name, tone = "plain"] = names[value] ?? [value];
  return h(`span.badge.${tone}`, name);
}
