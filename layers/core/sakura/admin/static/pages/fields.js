// The control for one setting, chosen by the kind of value that it takes.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { button, dotted } from "../widgets.js";
import { choiceName } from "../words.js";
import { asText } from "./form.js";

/** A setting with its help, its key, and a way back to its default. */
export function row(form, setting, ...beside) {
  const [place, reset] = [h("div"), h("span")];
  const restore = () => {
    form.set(setting.key, null);
    draw();
    place.querySelector("[id]").focus();
  };
  const mark = () =>
    fill(reset, form.value(setting.key) !== null && [" · ", button("link", t("Restore the default"), restore)]);
  const draw = () => [fill(place, control(form, setting)), mark()];
  place.addEventListener("input", mark);
  draw();
  const key = dotted(h("span.mono", setting.key), !setting.per_repository && t("set only here"));
  const words = h(".words", h("label", { for: setting.key }, t(setting.help)), h("small.muted", key, reset));
  return h(".setting", words, h(".tools", place, beside));
}

/** A control, with what the server found wrong in it. `assumed` is shown in an empty field: what holds meanwhile. */
export function control(form, setting, assumed = setting.default) {
  const field = input(form, setting, assumed);
  const problem = h("small.problem", { id: `${setting.key}-problem` });
  const mark = () => {
    field.ariaInvalid = form.problem(setting.key) ? "true" : null;
    fill(problem, form.problem(setting.key));
  };
  form.watch(mark);
  mark();
  return [field, problem];
}

function input(form, { key, kind, choices, default: usual }, assumed) {
  const value = form.value(key);
  const set = (typed) => form.set(key, typed === "" || asText(typed) === asText(usual) ? null : typed);
  const common = { id: key, name: key, "aria-describedby": `${key}-problem` };
  if (kind === "bool") {
    const oninput = ({ target }) => set(target.checked);
    return h("input.switch", { ...common, type: "checkbox", role: "switch", checked: value ?? usual, oninput });
  }
  common.oninput = ({ target }) => set(target.value.trim());
  if (choices.length) {
    const name = key.endsWith(".account") ? String : choiceName;
    const option = (choice) => h("option", { value: choice, selected: choice === (value ?? usual) }, name(choice));
    return h("select", common, usual === null && h("option", { value: "" }, t("Automatic")), choices.map(option));
  }
  if (kind === "tuple" || kind === "dict") {
    const placeholder = kind === "tuple" ? t("One on each line") : "{}";
    return h("textarea.mono", { ...common, rows: kind === "tuple" ? 3 : 1, placeholder }, asText(value));
  }
  // Text, even for a number: the server reads "128,000" and "85%", and says what is wrong with anything else.
  const placeholder = assumed?.toLocaleString("en") ?? t("Unset");
  return h("input", { ...common, value, placeholder, inputmode: kind !== "str" && "decimal", autocomplete: "off" });
}
