// Shows a file's text as the server renders it, with links that lead where they would on GitHub.

import { address } from "../address.js";
import { post } from "../api.js";

const FOLDER = ".sakura/";

// The page's one use of HTML. The server renders it from Markdown with HTML switched off.
const asHtml = { createHTML: (html) => html };
const markdown = globalThis.trustedTypes?.createPolicy("markdown", asHtml) ?? asHtml;

/** `home` is the repository, with its address on GitHub. Of two calls for one target, the later wins. */
export default async function render(target, { path, text }, home) {
  const turn = (target.turn = Symbol());
  const { html } = await post("preview", { path: path || "new.md", text });
  if (target.turn !== turn) return;
  target.innerHTML = markdown.createHTML(html);
  for (const link of target.querySelectorAll("a[data-path]")) {
    Object.assign(link, link.dataset.path === FOLDER + path ? within(target, link.dataset) : away(link.dataset, home));
  }
}

function away({ path, fragment }, { repository, url }) {
  if (path.startsWith(FOLDER)) {
    const name = path.slice(FOLDER.length);
    const place = /\.\w+$/.test(name) ? { file: name } : { containing: `${name}/` };
    return { href: address("memory", { repository, ...place }) };
  }
  const file = path.split("/").map(encodeURIComponent).join("/");
  const href = `${url}/blob/HEAD/${file}${fragment && `#${encodeURIComponent(fragment)}`}`;
  return { href, target: "_blank", rel: "noopener noreferrer" };
}

function within(target, { fragment }) {
  const letters = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const onclick = (event) => {
    event.preventDefault();
    const headings = [...target.querySelectorAll("h1, h2, h3, h4, h5, h6")];
    (headings.find((each) => letters(each.textContent) === letters(fragment)) ?? target).scrollIntoView();
  };
  return { href: `#${fragment}`, onclick };
}
