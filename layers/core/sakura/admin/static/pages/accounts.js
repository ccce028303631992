// The endpoints that serve models. A key or a header is sent once: it is never shown, or kept in the browser.

import { put, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { draft } from "../drafts.js";
import { t } from "../language.js";
import { ask, button, card, toast } from "../widgets.js";

const PROVIDERS = {
  openai: { label: t("OpenAI, or compatible with it"), url: "https://api.openai.com/v1" },
  anthropic: { label: "Anthropic", url: "https://api.anthropic.com" },
  bedrock: { label: "Amazon Bedrock", url: "https://bedrock-mantle.REGION.api.aws" },
};

export default function accountsCard(accounts, changed) {
  const list = h("div");
  const saved = (answer) => {
    draw((accounts = answer.accounts));
    changed(accounts);
    toast("good", t("Saved. It applies from the next run."));
  };
  const confirmDelete = ({ name }) => {
    const submit = async () => saved(await remove(`accounts/${name}`));
    ask(t("Delete {name}?", { name }), h("p", t("Its key is deleted with it.")), {
      action: t("Delete"),
      kind: "danger",
      submit,
    });
  };
  const line = (account) =>
    h(
      ".setting",
      h(".words", h("b", account.name), h("small.muted.mono", account.base_url || PROVIDERS[account.provider].url)),
      h(
        ".tools",
        keyBadge(account),
        account.name !== "default" && button("plain", t("Delete"), () => confirmDelete(account)),
        button("plain", t("Edit"), () => edit(account, saved)),
      ),
    );
  const draw = () => fill(list, accounts.map(line));
  draw();
  const blank = { name: "", base_url: "", provider: "openai", header_names: [] };
  const add = button("plain", t("Add an account"), () => edit(blank, saved));
  return card(null, h("header", h("h2", t("Accounts")), add), list);
}

function keyBadge({ has_key, provider }) {
  if (has_key) return h("span.badge.good", t("Key stored"));
  return h("span.badge.plain", provider === "bedrock" ? t("Signed with the function's role") : t("No key"));
}

/** Lines of `Name: value`. One with no colon gets no name, which the server refuses. */
function readHeaders(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(lines.map((line) => line.match(/^([^:]*):(.*)/s)?.slice(1) ?? ["", line]));
}

function edit(account, saved) {
  const kept = draft(`account.${account.name}`);
  const start = kept.read() ?? account;
  const name = h("input", {
    value: start.name,
    required: true,
    pattern: "\\s*[A-Za-z][\\w\\-]{0,39}\\s*",
    title: t("At most 40 letters, digits and hyphens, as in my-gateway."),
    readonly: Boolean(account.name),
    placeholder: "my-gateway",
  });
  const url = h("input", {
    value: start.base_url,
    type: "url",
    autofocus: Boolean(account.name),
  });
  const option = ([value, { label }]) => h("option", { value, selected: value === start.provider }, label);
  const hint = () => (url.placeholder = PROVIDERS[provider.value].url);
  const provider = h("select", { oninput: hint }, Object.entries(PROVIDERS).map(option));
  hint();
  const names = account.header_names.join(", ");
  const headers = h("textarea.mono", {
    rows: 2,
    spellcheck: "false",
    placeholder: names ? t("Leave empty to keep {names}", { names }) : "Name: value",
  });
  const headerless = h("input", { type: "checkbox" });
  const placeholder = account.has_key ? t("Leave empty to keep the stored key") : t("A local server may need none");
  const key = h("input", { type: "password", autocomplete: "new-password", placeholder });
  const keyless = h("input", { type: "checkbox" });
  const submit = async () => {
    const wanted = name.value.trim().toLowerCase();
    const api_key = key.value.trim() || (keyless.checked ? "" : undefined);
    const extra = headers.value.trim() || headerless.checked ? readHeaders(headers.value) : undefined;
    const form = { provider: provider.value, base_url: url.value, api_key, headers: extra, new: !account.name };
    saved(await put(`accounts/${wanted}`, form));
    kept.drop();
  };
  const fields = h(
    ".stack",
    { oninput: () => kept.keep({ name: name.value, provider: provider.value, base_url: url.value }) },
    h("label", t("Name"), name),
    h("label", t("Provider"), provider),
    h("label", t("Endpoint"), url),
    h("label", t("API key"), key),
    account.has_key && h("label.check", keyless, t("Remove the stored key")),
    h("label", t("Extra headers"), headers),
    Boolean(names) && h("label.check", headerless, t("Remove the stored headers")),
  );
  ask(account.name ? t("Edit the account") : t("Add an account"), fields, {
    action: t("Save"),
    submit,
    cancel: kept.drop,
  });
}
