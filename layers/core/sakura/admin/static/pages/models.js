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

export function rolesCard(form, roles) {
  const role = (setting) => {
    const result = h("div", { role: "status" });
    const test = async () => {
      fill(result);
      const probe = await post("connection-test", { role: ROLES[setting.key], changes: form.changes });
      const said = probe.ok
        ? [probe.message, " ", h("span.muted", dotted(probe.model, duration(probe.seconds)))]
        : probe.message;
      fill(result, notice(probe.ok ? "good" : "bad", said));
    };
    const drawn = row(form, setting, button("plain", t("Test connection"), test));
    drawn.querySelector("input").setAttribute("list", "model-names");
    drawn.append(result);
    return drawn;
  };
  return card(t("Roles"), roles.map(role));
}

export function modelsCard(form, { models, model_settings }, accounts) {
  const unsaved = Object.keys(form.changes).flatMap((key) => key.match(/^models\.(.+)\.\w+$/)?.[1] ?? []);
  const names = new Set([...Object.keys(models), ...unsaved]);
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
      if (!Object.keys(ROLES).some((role) => form.value(role) === name)) names.delete(name);
      draw();
    };
    const top = h("header", h("h3.mono", name), button("link", t("Clear"), forget));
    return h(".model", { role: "group", "aria-label": name }, top, h(".fields", settings.map(field)));
  };
  const draw = () => {
    fill(list, [...names].map(model));
    fill(
      suggestions,
      [...names].map((name) => h("option", { value: name })),
    );
  };
  const add = () => {
    const name = h("input", { required: true, pattern: "\\s*\\S+\\s*", maxlength: 120 });
    const submit = () => draw(names.add(name.value.trim()));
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
