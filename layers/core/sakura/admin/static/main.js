// Signs in, draws the frame, and shows the page that the address names.

import { address, go, here } from "./address.js";
import { post } from "./api.js";
import { blossom, fill, h, icon } from "./dom.js";
import { hasDrafts } from "./drafts.js";
import { language, switchLanguage, t } from "./language.js";
import { signIn, signOut, startSession, user } from "./session.js";
import { ask, button, empty, notice, toasts } from "./widgets.js";

const PAGES = [
  { path: "", module: "overview", name: t("Overview"), open: true },
  { path: "runs", module: "runs", name: t("Runs"), open: true },
  { path: "memory", module: "memory", name: t("Memory") },
  { path: "config", module: "config", name: t("Settings") },
  { path: "audit", module: "audit", name: t("Audit log") },
];

const html = document.documentElement;
const main = h("main", { id: "main", tabindex: -1 });
const navigation = h("nav");
const banner = h(".banner");
let latest = 0;
let drawn = location.href;

async function show() {
  const [turn, { page: path, parameters }] = [++latest, here()];
  const page = PAGES.find((each) => each.path === path);
  for (const link of navigation.children) link.ariaCurrent = link.pathname === address(path) ? "page" : null;
  main.ariaBusy = "true";
  let content;
  try {
    content = await (await import(`./pages/${page.module}.js`)).default(parameters);
  } catch (failure) {
    content = empty(t("This page cannot be shown"), failure.message, button("plain", t("Try again"), show));
  }
  if (turn !== latest) return;
  // Whoever has just changed a filter, or is typing into a field, keeps their place in it.
  const name = (field) => field.id || field.ariaLabel;
  const active = document.activeElement;
  const place = active.matches("main :is(select, input, textarea)") && name(active);
  fill(main, content).ariaBusy = null;
  const kept = [...main.querySelectorAll("select, input, textarea")].find((each) => name(each) === place);
  if (turn > 1) (kept ?? main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  if (kept?.selectionStart != null) kept.setSelectionRange(active.selectionStart, active.selectionEnd);
  if (drawn !== location.href) scrollTo(0, history.state?.scrolled ?? 0);
  drawn = location.href;
}

function follow(event) {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState({ scrolled: scrollY }, "");
  go(link.getAttribute("href"));
}

function switchTheme() {
  const dark = html.dataset.theme ? html.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("sakura.theme", (html.dataset.theme = dark ? "light" : "dark"));
}

function leave() {
  const submit = () => signOut((form) => post("sign-out", form));
  if (!hasDrafts()) return submit().catch((failure) => fill(banner, notice("bad", failure.message)));
  const warning = h("p", t("Some changes are not saved. Signing out discards them."));
  ask(t("Sign out?"), warning, { action: t("Sign out"), kind: "danger", submit });
}

function tool(label, content, onclick) {
  return h("button.quiet", { type: "button", title: label, "aria-label": label, onclick }, content);
}

const preferences = () => [
  tool(language === "en" ? "中文" : "English", language === "en" ? "中文" : "EN", switchLanguage),
  tool(t("Light or dark"), icon("theme"), switchTheme),
];

function drawFrame({ name, admin }) {
  const link = (page) => h("a", { href: address(page.path) }, icon(page.module), page.name);
  fill(navigation, PAGES.filter((page) => page.open || admin).map(link));
  const who = h(".who", h("span", { title: name }, name), h("small.muted", admin ? t("Admin") : t("Viewer")));
  const side = h(
    "header.side",
    h("a.brand", { href: address("") }, blossom(), "Sakura"),
    navigation,
    h(".foot", who, h(".tools", preferences(), tool(t("Sign out"), icon("leave"), leave))),
  );
  fill(
    document.body,
    button("skip", t("Skip to the content"), () => main.focus()),
    side,
    h(".column", banner, main),
    toasts,
  );
}

function drawWelcome(problem) {
  const welcome = h(
    "main.welcome",
    blossom(),
    h("h1", "Sakura Reviewer"),
    h("p.muted", t("See what was reviewed, and what was learned from it.")),
    problem && notice("bad", problem.message),
    button("primary", t("Sign in"), signIn),
    h(".tools", preferences()),
  );
  fill(document.body, welcome, toasts);
}

html.lang = language;
html.dataset.theme = localStorage.getItem("sakura.theme") ?? "";
const problem = await startSession().catch((failure) => failure);
if (user()) {
  drawFrame(user());
  addEventListener("popstate", show);
  addEventListener("click", follow);
  addEventListener("sakura:expired", () => {
    const said = h("span", t("Your session has ended. What you typed is kept while you sign in again."));
    fill(banner, notice("warn", said, button("primary", t("Sign in"), signIn)));
  });
  show();
} else {
  drawWelcome(problem);
}
