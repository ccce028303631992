// Words, numbers and times in the reader's language. English is written in the code; zh-CN.json holds the rest.

import { leaveQuietly } from "./drafts.js";

const preferred = localStorage.getItem("sakura.language") ?? navigator.language;
export const language = preferred.toLowerCase().startsWith("zh") ? "zh-CN" : "en";

const catalogue = language === "en" ? {} : await (await fetch(new URL("zh-CN.json", import.meta.url))).json();

/** A test finds each call whose English is written out, and looks for its translation. */
export function t(english, values = {}) {
  return (catalogue[english] ?? english).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export function switchLanguage() {
  localStorage.setItem("sakura.language", language === "en" ? "zh-CN" : "en");
  leaveQuietly();
  location.reload();
}

const number = (value, options) => (value == null ? "–" : value.toLocaleString(language, options));

export const count = (value) => number(value);
export const compact = (value) => number(value, { notation: "compact", maximumFractionDigits: 1 });
export const percent = (value) => number(value, { style: "percent" });

export function dollars(value) {
  const digits = value > 0 && value < 0.1 ? { minimumSignificantDigits: 2, maximumSignificantDigits: 2 } : {};
  return number(value, { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol", ...digits });
}

/** A cost that is known only in part is a lower bound. */
export const atLeast = (known, unpriced) => (known !== null && unpriced ? "≥ " : "") + dollars(known);

export function duration(value) {
  if (value == null) return "–";
  const whole = Math.round(value);
  if (whole < 60) return t("{seconds} s", { seconds: number(value, { maximumFractionDigits: value < 10 ? 1 : 0 }) });
  const parts = { minutes: Math.floor(whole / 60), seconds: whole % 60 };
  return parts.seconds ? t("{minutes} min {seconds} s", parts) : t("{minutes} min", parts);
}

export const day = (iso) =>
  new Date(iso).toLocaleDateString(language, { month: "short", day: "numeric", timeZone: "UTC" });
export const moment = (iso) => new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });

export function ago(iso) {
  const seconds = (Date.now() - new Date(iso)) / 1000;
  const [unit, size] = Object.entries({ day: 86400, hour: 3600, minute: 60 }).find(([, size]) => seconds >= size) ?? [];
  return unit ? new Intl.RelativeTimeFormat(language).format(-Math.floor(seconds / size), unit) : t("just now");
}
