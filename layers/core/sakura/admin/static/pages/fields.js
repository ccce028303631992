// The control for one setting, chosen by the kind of value that it takes.

import { fill, h } from "../dom.js";
import { t } from "../language.js";
import { button, dotted } from "../widgets.js";

/** A setting with its help, its key, and a way back to its default. */
export function row(form, setting, ...beside) {
  const [place, reset] = [h("div"), h("span")];
  const restore = () => {
    form.set(setting.key, null);
    draw();
    place.firstChild.focus();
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

/** `assumed` is shown in an empty field: what holds while nothing is set. */
export function control(form, { key, kind, choices, default: usual }, assumed = usual) {
  const value = form.value(key);
  const set = (typed) => form.set(key, typed === "" || JSON.stringify(typed) === JSON.stringify(usual) ? null : typed);
  const common = { id: key, name: key };
  if (kind === "bool") {
    const oninput = ({ target }) => set(target.checked);
    return h("input.switch", { ...common, type: "checkbox", role: "switch", checked: value ?? usual, oninput });
  }
  if (choices.length) {
    const option = (choice) => h("option", { value: choice, selected: choice === (value ?? usual) }, choice);
    const unset = usual === null && h("option", { value: "" }, t("Automatic"));
    return h("select", { ...common, oninput: ({ target }) => set(target.value) }, unset, choices.map(option));
  }
  if (kind === "dict") {
    const oninput = ({ target }) => set(target.value.trim());
    const text = value === null || typeof value === "string" ? value : JSON.stringify(value);
    return h("textarea.mono", { ...common, rows: 1, placeholder: "{}", oninput }, text);
  }
  if (kind === "tuple") {
    const oninput = ({ target }) =>
      set(
        target.value
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      );
    return h("textarea.mono", { ...common, rows: 3, placeholder: t("One on each line"), oninput }, value?.join("\n"));
  }
  // Text, even for a number: the server reads "128,000" and "85%", and says what is wrong with anything else.
  const oninput = ({ target }) => set(kind === "str" ? target.value.trim() : asNumber(target.value.trim()));
  const placeholder = assumed?.toLocaleString("en") ?? t("Unset");
  return h("input", {
    ...common,
    value,
    placeholder,
    inputmode: kind !== "str" && "decimal",
    autocomplete: "off",
    oninput,
  });
}

const asNumber = (typed) => (typed && Number.isFinite(Number(typed)) ? Number(typed) : typed);
