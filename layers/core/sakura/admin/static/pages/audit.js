// Who changed or started what, and when.

import { address } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { moment, t } from "../language.js";
import { card, diff, dotted, empty, heading, notice, outside, paged } from "../widgets.js";
import { badge, KINDS } from "../words.js";

const OPEN_UP_TO = 12;
const ACTIONS = {
  "file.create": t("Created a file"),
  "file.edit": t("Edited a file"),
  "file.delete": t("Deleted a file"),
  "job.start": t("Started memory work"),
  "run.retry": t("Retried a run"),
  "settings.change": t("Changed settings"),
  "account.save": t("Saved an account"),
  "account.delete": t("Deleted an account"),
  "connection.test": t("Tested a connection"),
  "app.connect": t("Connected a GitHub App"),
  "admin.invite": t("Invited an admin"),
};
const UNDONE = { failed: [t("Failed"), "bad"], unconfirmed: [t("Not confirmed"), "warn"] };
const SECRETS = { "(a key)": t("(a key)"), "(a new key)": t("(a new key)") };

export default async function audit() {
  const first = await get("audit");
  const top = heading(t("Audit log"), { under: t("Who changed or started what. Keys are never recorded.") });
  if (!first.records.length) {
    const advice = t("Changes to settings and memory, and the work that people start here, will be listed.");
    return [top, card(null, empty(t("Nothing has been changed yet"), advice))];
  }
  const next = ({ older }) => older && (() => get("audit", { before: older }));
  const draw = (all) => card(null, all.map(record));
  return [top, await paged(first, { items: (page) => page.records, next, draw, linked: true })];
}

function record({ at, who, action, subject, repository, changes, run, url, status, error, diff: lines }) {
  const named = action === "job.start" ? KINDS[subject] : action !== "run.retry" && subject && h("code", subject);
  const links = dotted(
    repository,
    run && h("a", { href: address("runs", { repository, run }) }, t("See the run")),
    url && outside(url, t("See the commit")),
  );
  const written = (shown) => (typeof shown === "string" ? (SECRETS[shown] ?? shown) : JSON.stringify(shown));
  const value = (kind, shown) => h(kind, shown === null ? t("Unset") : written(shown));
  const change = ({ name, before, after }) =>
    h("li", h("span.mono", name), value("del", before), "→", value("ins", after));
  const difference = action.startsWith("file.")
    ? lines.length &&
      h("details", { open: lines.length <= OPEN_UP_TO }, h("summary", t("Before and after")), diff(lines))
    : changes.length && h("ul.changes", changes.map(change));
  const said = ACTIONS[action] ?? action;
  const title = status === "done" ? said : [badge(UNDONE, status), " ", h("span.undone", said)];
  return h(
    "article.record",
    h(".words", h("time", { datetime: at }, moment(at)), h("small.muted", who)),
    h(
      ".words",
      h("h2", dotted(title, named)),
      links.length && h("small.muted", links),
      error && notice("plain", error),
      difference,
    ),
  );
}
