// Every setting, drawn from the API's description of it.

import { address, go } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { ask, button, card, confirmDiscard, heading, notice, toast } from "../widgets.js";
import accountsCard from "./accounts.js";
import { row } from "./fields.js";
import settingsForm from "./form.js";
import { modelsCard, rolesCard } from "./models.js";

const MEMORY_PARTS = {
  initialization: t("Initialisation"),
  directory_convention: t("Initialisation"),
  reflection: t("Reflection"),
  issue_reflection: t("Reflection"),
  consolidation: t("Consolidation"),
  knowledge_extraction: t("Extraction"),
  entries: t("Entries"),
  learning: t("Learning"),
};

export default async function config() {
  const [configuration, { accounts }] = await Promise.all([get("settings"), get("accounts")]);
  const form = settingsForm(configuration);
  const within = (section) => configuration.settings.filter((setting) => setting.section === section);
  const rows = (settings) => settings.map((setting) => row(form, setting));
  const memory = [...Map.groupBy(within("memory"), ({ key }) => MEMORY_PARTS[key.split(".")[1]])];

  const models = h("div", modelsCard(form, configuration, accounts));
  const accountsChanged = (accounts) => {
    fill(models, modelsCard(form, configuration, accounts));
    form.announce("accounts");
  };
  const sections = [
    [
      t("AI configuration"),
      accountsCard(accounts, accountsChanged),
      rolesCard(form, within("roles")),
      models,
      card(t("Limits"), rows(within("limits"))),
    ],
    [
      t("Reviews"),
      card(t("What is reviewed, and how"), rows(within("reviews"))),
      card(t("Pull request description"), rows(within("description"))),
    ],
    [
      t("Context enhancement"),
      card(
        t("Memory"),
        memory.map(([part, settings]) => [part && h("h3.part", part), rows(settings)]),
      ),
    ],
    [t("Access and quotas"), card(null, rows(within("quotas")))],
  ].map(([name, ...cards]) => h("section.stack.group", { "aria-label": name }, h("h2", { tabindex: -1 }, name), cards));

  const jump = (section) => {
    section.scrollIntoView();
    section.firstChild.focus({ preventScroll: true });
  };
  const contents = sections.map((section) => button("quiet", section.ariaLabel, () => jump(section)));
  const under = t("A change applies from the next run. A repository's .sakura/config.yml can override most of these.");
  return [heading(t("Settings"), { under }), h(".settings", h("nav", contents), h(".stack", sections, saveBar(form)))];
}

function saveBar(form) {
  const [bar, problem, count] = [h(".savebar"), h("div"), h("span")];
  const redraw = () => bar.isConnected && go(address("config"));
  const report = (failure) => {
    if (failure.status === 409) {
      toast("warn", t("Someone else changed the settings. Yours are kept on top: look them over, and save again."));
      return redraw();
    }
    const marked = document.querySelector("main [aria-invalid]");
    fill(
      problem,
      notice("bad", marked ? t("Nothing was saved. Correct the fields that are marked.") : failure.message),
    );
    marked?.focus();
  };
  const save = async () => {
    fill(problem);
    await form.save();
    toast(
      "good",
      form.count() ? t("Saved, except for what you typed meanwhile.") : t("Saved. It applies from the next run."),
    );
    redraw();
  };
  const saveCarefully = () => {
    if (!("model" in form.changes) || form.value("model")) return save();
    const warning = h("p", t("Without a main model, pull requests get no review and issues no analysis."));
    ask(t("Switch reviews off?"), warning, { action: t("Save"), kind: "danger", submit: () => save().catch(report) });
  };
  const discard = () => confirmDiscard(() => redraw(form.discard()));
  const buttons = [button("plain", t("Discard"), discard), button("primary", t("Save"), saveCarefully, report)];
  const shown = h(".card", problem, h("header", count, h(".tools", buttons)));
  const draw = () => {
    fill(count, t("Unsaved changes: {count}", { count: form.count() }));
    if (shown.isConnected !== Boolean(form.count())) fill(bar, form.count() && shown);
  };
  form.watch(draw);
  draw();
  return bar;
}
