// One repository's .sakura/: its tree beside the open file, or beside a search.

import { address, amend, here, lastList } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, t } from "../language.js";
import {
  busily,
  button,
  card,
  dotted,
  empty,
  heading,
  notice,
  outside,
  prose,
  searchField,
  toast,
} from "../widgets.js";
import { badge, STANDINGS } from "../words.js";
import cycle from "./cycle.js";
import editor from "./editor.js";

const OPEN_UP_TO = 12;

export default async function folder({ repository, file, create, containing, query }) {
  const api = `repositories/${repository}/memory`;
  const [stages, tree, pane] = [h(".stack"), h("nav.tree", { "aria-label": ".sakura/" }), h("div")];
  const onchange = () => {
    amend({ containing: filter.value });
    busily(tree, reload);
  };
  const filter = searchField(t("Filter by name"), { value: containing, onchange });
  let state = await get(api, { containing });
  let view = query ? { query } : create ? { create } : { file: file ?? firstFile(state, containing) };

  function drawFolder() {
    fill(stages, notices(state), cycle(api, state, stageEnded));
    fill(tree, branches(state.files, "", view.file, link), leftOut(state));
  }

  async function drawPane() {
    const shown = view;
    pane.ariaBusy = "true";
    const content = view.query
      ? await search(api, view.query, link)
      : await openFile(view, { repository, url: state.repository_url, frozen: state.frozen, closed });
    if (shown === view) fill(pane, content).ariaBusy = null;
  }

  async function reload() {
    state = await get(api, { containing: filter.value });
    drawFolder();
  }

  /** Moves to another file without loading the whole folder again. */
  async function visit(wanted) {
    view = wanted;
    const to = address("memory", { repository, ...view, containing: here().parameters.containing });
    if (to !== location.pathname + location.search) history.pushState(null, "", to);
    for (const each of tree.querySelectorAll("a")) each.ariaCurrent = each.title === view.file ? "true" : null;
    await drawPane();
    pane.querySelector("h2, input")?.scrollIntoView({ block: "nearest" });
    pane.querySelector("[autofocus]")?.focus();
  }

  function link(path) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      visit({ file: path });
    };
    return { href: address("memory", { repository, file: path }), onclick };
  }

  function closed(path) {
    return pane.isConnected && Promise.all([visit({ file: path }), reload()]);
  }

  /** The stage may have changed the open file, but must not disturb someone who is typing. */
  function stageEnded() {
    if (pane.querySelector(".editor") && !pane.querySelector("textarea")) drawPane();
    reload().catch((failure) => toast("bad", failure.message));
  }

  drawFolder();
  await drawPane();
  const tools = searchForm(query, (query) => visit({ query }));
  const add = button("quiet", `+ ${t("New file")}`, () => visit({ create: "1" }));
  return [
    heading(repository, { back: { href: lastList("memory"), name: t("Memory") }, tools }),
    stages,
    h(".workbench", h("aside.card", h("header", h("h2.mono", ".sakura/"), add), filter, tree), pane),
  ];
}

async function openFile({ file, create }, options) {
  const advice = t("Choose a file, or write a new one. Memory starts by itself at the first review.");
  if (!file && !create) return card(null, empty(t("No file is open"), advice));
  try {
    return await editor({ ...options, path: file });
  } catch (failure) {
    return card(null, empty(t("This file cannot be shown"), failure.message));
  }
}

async function search(api, query, link) {
  try {
    return results(await post(`${api}/search`, { query }), link);
  } catch (failure) {
    return card(null, empty(t("The search failed"), failure.message));
  }
}

function searchForm(value, submitted) {
  const query = searchField(t("Search as a review would"), { value, required: true, maxlength: 400 });
  const submit = h("button.plain", t("Search"));
  const onsubmit = (event) => {
    event.preventDefault();
    if (query.value.trim()) busily(submit, () => submitted(query.value.trim()));
  };
  return h("form.tools", { role: "search", onsubmit }, query, submit);
}

function firstFile({ files }, containing) {
  return (containing ? files[0] : files.find((file) => file.path === "SAKURA.md"))?.path;
}

function notices({ enabled, proposed, proposal_url, frozen }) {
  const proposal = proposal_url && [" ", outside(proposal_url, t("See the pull request"))];
  return [
    !enabled && notice("warn", t("Memory is switched off here, so no review reads these files.")),
    frozen
      ? notice(
          "warn",
          h(
            "span",
            t("Memory's pull request is approved or queued. Nothing can be saved until it is merged."),
            proposal,
          ),
        )
      : proposed &&
        notice("plain", h("span", t("Changes go to a pull request, and count once it is merged."), proposal)),
  ];
}

function branches(files, prefix, open, link) {
  const folderOf = ({ path }) => path.slice(prefix.length).match(/^[^/]+\//)?.[0] ?? "";
  const groups = Map.groupBy(files, folderOf);
  const leaf = ({ path, standing }) =>
    h(
      "a",
      { ...link(path), title: path, "aria-current": path === open && "true" },
      h("span", path.slice(prefix.length)),
      standing && standing !== "in_use" && badge(STANDINGS, standing),
    );
  const branch = ([name, inside]) =>
    h(
      "details",
      { open: inside.length <= OPEN_UP_TO || inside.some((file) => file.path === open) },
      h("summary", h("span", name), h("small.muted", count(inside.length))),
      h(".branch", branches(inside, prefix + name, open, link)),
    );
  return [groups.get("")?.map(leaf), [...groups].filter(([name]) => name).map(branch)];
}

function leftOut({ files, left_out }) {
  if (left_out) return h("small.muted", t("{count} more are not shown.", { count: count(left_out) }));
  return !files.length && h("small.muted", t("No files"));
}

function results({ results, warnings }, link) {
  const hit = ({ path, heading, text, score }) =>
    h(
      "article.finding",
      h("header", h("h3", dotted(h("a", link(path), path), heading)), h("small.muted", score.toFixed(2))),
      h("p.written.muted", prose(text)),
    );
  const advice = t(
    "Search covers entries and documents on the default branch, but not SAKURA.md, memory.md or reflections.",
  );
  return card(
    t("Search results"),
    warnings.map((warning) => notice("warn", warning)),
    results.length ? results.map(hit) : empty(t("Nothing matches"), advice),
  );
}
