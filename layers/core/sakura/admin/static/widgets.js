// The pieces that several pages share.

import { amend, here } from "./address.js";
import { blossom, fill, h } from "./dom.js";
import { ago, moment, t } from "./language.js";

const TOAST_MILLISECONDS = 4000;
const MOST_PAGES = 20; // that an address may ask for
const READING_MILLISECONDS = 60; // for each character

export function heading(title, { under, back, tools } = {}) {
  document.title = `${title} · Sakura Reviewer`;
  const crumb = back && h("a.crumb", { href: back.href }, `← ${back.name}`);
  const words = h(".words", crumb, h("h1", { tabindex: -1 }, title), under && h("p.muted", under));
  return h("header.heading", words, tools && h(".tools", tools));
}

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);
export const empty = (title, advice, action) => h(".empty", blossom(), h("h2", title), h("p.muted", advice), action);
export const notice = (tone, ...children) => h(`.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, children);
export const when = (iso) => h("time", { datetime: iso, title: moment(iso) }, ago(iso));
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
export const fact = (name, ...value) => h("div", h("dt", name), h("dd", value));

/** An address that someone else wrote is a link only if it leads to the web. */
export function outside(url, text = url) {
  const onTheWeb = /^https?:\/\//i.test(url);
  return onTheWeb ? h("a.outside", { href: url, target: "_blank", rel: "noopener noreferrer" }, text) : h("span", text);
}

/** Text whose `code` is set as code. Any other markup stays as it was typed. */
export function prose(text) {
  return text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? h("code", part) : part));
}

export function select(label, options, value, choose) {
  const choices = options.map(([key, name]) => h("option", { value: key, selected: key === (value ?? "") }, name));
  return h("select", { "aria-label": label, onchange: (event) => choose(event.target.value) }, choices);
}

export function searchField(label, attributes) {
  return h("input", { type: "search", placeholder: label, "aria-label": label, ...attributes });
}

/** `columns` are [heading, class]. On a phone each row becomes a block, in which the cells carry their headings. */
export function table(columns, rows) {
  const head = h(
    "tr",
    columns.map(([name, kind = "text"]) => h(`th.${kind}`, { scope: "col" }, name)),
  );
  const cell = (content, index) => h(`td.${columns[index][1] ?? "text"}`, { "data-name": columns[index][0] }, content);
  return h(
    "table.rows",
    h("thead", head),
    h(
      "tbody",
      rows.map((cells) => h("tr", cells.map(cell))),
    ),
  );
}

export function diff(lines) {
  const kinds = { "+": "added", "-": "removed", "@": "gap" };
  return h(
    "pre.diff",
    lines.map((line) => h(`span.${kinds[line[0]] ?? "kept"}`, line[0] === "@" ? "⋯" : `${line[0]} ${line.slice(1)}`)),
  );
}

export const toasts = h(".toasts", { role: "status" });

export function toast(tone, ...children) {
  const shown = h(`.toast.${tone}`, children);
  fill(toasts, shown);
  setTimeout(() => shown.remove(), TOAST_MILLISECONDS + shown.textContent.length * READING_MILLISECONDS);
}

/** Runs `work` once at a time, shows that `control` is busy meanwhile, and reports a failure. */
export async function busily(control, work, report = (failure) => toast("bad", failure.message)) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (failure) {
    report(failure);
  } finally {
    control.ariaBusy = null;
  }
}

export function button(kind, label, work, report) {
  const control = h(`button.${kind}`, { type: "button", onclick: () => busily(control, work, report) }, label);
  return control;
}

/** A form in a dialog. It closes once `submit` has succeeded, and otherwise says why not. */
export function ask(title, content, { action, kind = "primary", submit, cancel }) {
  const problem = h("div");
  const confirm = h(`button.${kind}`, action);
  const onsubmit = (event) => {
    event.preventDefault();
    const work = async () => {
      await submit();
      dialog.close("done");
    };
    busily(confirm, work, (failure) =>
      failure.status === 401 ? dialog.close("expired") : fill(problem, notice("bad", failure.message)),
    );
  };
  const onclose = () => {
    dialog.remove();
    if (!dialog.returnValue) cancel?.();
  };
  const buttons = h(
    ".tools",
    button("plain", t("Cancel"), () => dialog.close()),
    confirm,
  );
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose },
    h("form.stack", { onsubmit }, h("h2", title), content, problem, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Asks before `discard` throws typed text away. */
export function confirmDiscard(discard) {
  const warning = h("p", t("What you typed here will be lost."));
  ask(t("Discard your changes?"), warning, { action: t("Discard"), kind: "danger", submit: discard });
}

/**
 * A list that grows by pages. `next(page)` gives a function that loads the following one, if there is one.
 * With `linked`, the address says how many pages are shown, so that Back and a reload show them all.
 */
export async function paged(first, { items, next, draw, linked }) {
  const element = h(".stack");
  const pages = [first];
  const wanted = linked ? Math.min(Number(here().parameters.pages), MOST_PAGES) : 1;
  while (pages.length < wanted && next(pages.at(-1))) pages.push(await next(pages.at(-1))());
  const grow = async () => {
    pages.push(await next(pages.at(-1))());
    if (linked && element.isConnected) amend({ pages: pages.length });
    show();
  };
  const more = () => next(pages.at(-1)) && button("more", t("Show more"), grow);
  const show = () => fill(element, draw(pages.flatMap(items)), more());
  return show();
}
