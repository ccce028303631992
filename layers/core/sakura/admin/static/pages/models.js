// The roles, and the models that they are bound to.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, t } from "../language.js";
import { ask, button, card, dotted, notice } from "../widgets.js";
import { control, row } from "./fields.js";

const ROLES = { model: "main", summary_model: "summary", embedding_model: "embedding" };
const LABELS = {
  account: t("Account"),
  api: "API",
  context_window_tokens: t("Context window"),
  max_output_tokens: t("Output cap"),
  input_price: t("Input price"),
  cached_price: t("Cached price"),
  output_price: t("Output price"),
  reasoning_effort: t("Reasoning effort"),
  temperature: t("Temperature"),
  extra_body: t("Extra fields"),
};

/** The models that were added here. One has nothing to save until a field of it is filled in. */
const added = new Set();

export function rolesCard(form, roles) {
  const role = (setting) => {
    const result = h("div", { role: "status" });
    let edits = 0;
    const clear = () => {
      const off = setting.key === "model" && !form.value("model");
      fill(
        result,
        off && notice("warn", t("Without a main model, pull requests get no review and issues no analysis.")),
      );
    };
    const test = async () => {
      clear();
      const before = edits;
      const asked = { role: ROLES[setting.key], changes: form.changes };
      const probe = await post("connection-test", asked).catch(form.refused);
      if (edits !== before) return;
      const account = probe.account && t("through the account {account}", probe);
      const how = h("span.muted", dotted(probe.model, account, probe.model && duration(probe.seconds)));
      fill(result, notice(probe.ok ? "good" : "bad", probe.message, " ", how));
    };
    // A result holds only for what was tested, and windows and timeouts are part of that too.
    form.watch((key) => {
      if (!key) return;
      edits += 1;
      clear();
    });
    clear();
    const drawn = row(form, setting, button("plain", t("Test connection"), test));
    drawn.querySelector("input").setAttribute("list", "model-names");
    drawn.append(result);
    return drawn;
  };
  return card(t("Roles"), roles.map(role));
}

export function modelsCard(form, { models, model_settings }, accounts) {
  const names = () => {
    const unsaved = Object.keys(form.changes).flatMap((key) => key.match(/^models\.(.+)\.\w+$/)?.[1] ?? []);
    const bound = Object.keys(ROLES).map(form.value);
    return [...new Set([...Object.keys(models), ...added, ...unsaved, ...bound.filter(Boolean)])];
  };
  const [list, suggestions] = [h("div"), h("datalist", { id: "model-names" })];

  const model = (name) => {
    const settings = model_settings.map((setting) => ({
      ...setting,
      field: setting.key,
      key: `models.${name}.${setting.key}`,
    }));
    const field = (setting) => {
      const choices = setting.field === "account" ? accounts.map((account) => account.name) : setting.choices;
      const input = control(form, { ...setting, choices }, models[name]?.[setting.field]);
      return h("label", { title: t(setting.help) }, h("small.muted", LABELS[setting.field] ?? setting.field), input);
    };
    const forget = () => {
      for (const { key } of settings) form.set(key, null);
      added.delete(name);
      draw();
    };
    const top = h("header", h("h3.mono", name), button("link", t("Clear"), forget));
    return h(".model", { role: "group", "aria-label": name }, top, h(".fields", settings.map(field)));
  };
  const draw = () => {
    fill(list, names().map(model));
    fill(
      suggestions,
      [...new Set([...Object.keys(models), ...added])].map((name) => h("option", { value: name })),
    );
  };
  // A model that is typed into a role appears here at once, since this is where its account is chosen.
  form.watch((key) => key in ROLES && list.isConnected && draw());
  const add = () => {
    const name = h("input", { required: true, pattern: "\\s*\\S+\\s*", maxlength: 120 });
    const submit = () => draw(added.add(name.value.trim()));
    ask(t("Add a model"), h("label", t("Its name, as its endpoint knows it"), name), { action: t("Add"), submit });
  };
  draw();
  const about = t(
    "Windows and caps are in tokens, and prices in US dollars per million. Grey values are assumed from the name.",
  );
  return card(
    null,
    h("header", h("h2", t("Models")), button("plain", t("Add a model"), add)),
    h("p.muted", about),
    list,
    suggestions,
  );
}
