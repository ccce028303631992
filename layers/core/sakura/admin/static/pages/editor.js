// Reads and edits one file. What is typed stays until it is committed or discarded, whatever happens meanwhile.

import { address } from "../address.js";
import { get, put, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { draft } from "../drafts.js";
import { count, t } from "../language.js";
import { ask, busily, button, confirmDiscard, diff, notice, outside, select, toast } from "../widgets.js";
import entryFacts from "./entry.js";
import render from "./markdown.js";

const NEW_FILE = { path: "", text: "", revision: null, limit: 100_000, encodings: [] };
const PREVIEW_MILLISECONDS = 400;

/** With no `path`, a new file. `closed(path)` is called when an edit is over, with nothing if no file is left. */
export default async function editor({ repository, url, path, frozen, closed }) {
  const api = `repositories/${repository}/memory/file`;
  const kept = draft(`file.${repository}.${path ?? ""}`);
  const home = { repository, url };
  let file = path ? await read(api, path, kept) : NEW_FILE;
  const element = h("section.card.editor");
  const preview = h(".markdown");
  const done = async (saved, said) => {
    kept.drop();
    const commit = saved.commit_url && outside(saved.commit_url, t("See the commit"));
    toast(saved.warnings.length ? "warn" : "good", [said, ...saved.warnings, ""].join(" "), commit);
    await closed(saved.revision ? saved.path : undefined);
  };

  async function reading() {
    const recode = (encoding) =>
      busily(element, async () => {
        file = { ...(await get(api, { path, encoding })), encoding };
        await reading();
      });
    const encodings = [["", t("Choose an encoding")], ...file.encodings.map((name) => [name, name])];
    const encoding = file.encodings.length && select(t("Encoding"), encodings, file.encoding, recode);
    const about = file.locked || (encoding && t("If this reads right, edit it. It will be saved in UTF-8."));
    const tools = !frozen && [
      button("plain", t("Delete"), confirmDelete),
      !file.locked && button("primary", t("Edit"), () => editing(file).querySelector("textarea").focus()),
    ];
    await render(preview, file, home);
    const top = h(
      "header",
      h("h2.mono", file.path),
      !file.locked && h("small.muted", size(file.text, file.limit)),
      h(".tools", tools),
    );
    return fill(
      element,
      top,
      about && notice("plain", h(".tools", about, encoding)),
      preview,
      file.entry && entryFacts(file.entry),
    );
  }

  /** A delete that meets a newer text shows that text, and may then be confirmed again. */
  function confirmDelete() {
    const newer = h("div");
    const submit = async () => {
      try {
        await done(await remove(api, { path: file.path, revision: file.revision }), t("Deleted."));
      } catch (failure) {
        if (!failure.body?.current) throw failure;
        file = { ...file, ...failure.body.current };
        fill(newer, h("pre", file.text));
        await reading();
        throw new Error(t("The file has changed on GitHub, and now reads as above. Press Delete again to delete it."));
      }
    };
    const warning = [h("p", t("This makes a commit. The file stays in the repository's history.")), newer];
    ask(t("Delete {path}?", file), warning, { action: t("Delete"), kind: "danger", submit });
  }

  function editing(start) {
    const edit = { path: start.path, text: start.text, revision: start.revision, encoding: start.encoding };
    const [problem, counter] = [h("div"), h("small.muted")];
    const name = h("input.mono", {
      value: edit.path,
      placeholder: "rules/naming.md",
      "aria-label": t("File name"),
      autofocus: true,
    });
    const text = h("textarea.mono", { "aria-label": t("Text"), spellcheck: "false" }, edit.text);
    let timer;
    let theirs; // the newer text that a conflict has shown. Whatever is typed after that is a merge with it.
    const changed = () => {
      if (theirs) edit.revision = theirs.revision;
      Object.assign(edit, { text: text.value, path: path ? file.path : name.value });
      if (edit.text === file.text && edit.path === file.path && !theirs) kept.drop();
      else kept.keep(edit);
      fill(counter, size(edit.text, file.limit));
      clearTimeout(timer);
      // A preview that fails leaves the last one, and saving says what is wrong.
      timer = setTimeout(() => render(preview, edit, home).catch(() => {}), PREVIEW_MILLISECONDS);
    };
    const commit = async () => {
      text.readOnly = true; // what was typed meanwhile would be in neither the commit nor the draft
      await done(await put(api, edit).finally(() => (text.readOnly = false)), t("Committed."));
    };
    const overwrite = () => {
      edit.revision = theirs.revision;
      return commit();
    };
    const discard = () => {
      kept.drop();
      return closed(path);
    };
    const cancel = () => (kept.read() ? confirmDiscard(discard) : discard());
    const report = (failure) => {
      if (!failure.body?.current) {
        fill(problem, notice("bad", failure.message));
      } else if (path) {
        theirs = failure.body.current;
        const replace = button("danger", t("Replace theirs with mine"), overwrite, report);
        fill(problem, conflict(failure.body, [button("plain", t("Discard mine"), cancel), replace]));
      } else {
        const href = address("memory", { repository, file: failure.body.path });
        fill(problem, notice("bad", failure.message, " ", h("a", { href }, t("Open that file"))));
        name.focus();
      }
      problem.scrollIntoView({ block: "center" });
    };
    const save = button("primary", t("Commit"), commit, report);
    const onkeydown = (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      save.click();
    };
    const top = h(
      "header",
      path ? h("h2.mono", file.path) : name,
      counter,
      h(".tools", button("plain", t("Cancel"), cancel), save),
    );
    changed();
    const panes = h(".panes", text, h("section", { "aria-label": t("Preview") }, preview));
    return fill(element, h(".stack", { oninput: changed, onkeydown }, top, problem, panes));
  }

  return kept.read() || !path ? editing(kept.read() ?? file) : reading();
}

/** A file that was deleted while it was being edited opens all the same, so that the typed text is not lost. */
async function read(api, path, kept) {
  try {
    return await get(api, { path });
  } catch (failure) {
    if (failure.status === 404 && kept.read()) return { ...NEW_FILE, path };
    throw failure;
  }
}

/** Characters as the server counts them, not UTF-16 units. */
function size(text, limit) {
  const length = [...text].length;
  return h(
    length > limit ? "span.over" : "span",
    t("{count} of {limit} characters", { count: count(length), limit: count(limit) }),
  );
}

function conflict({ message, current, diff: lines }, choices) {
  const theirs = h("details", h("summary", t("Their whole text")), h("pre", current.text));
  const advice = current.revision
    ? t(
        "Your text is kept below. This is what it would change in theirs; copy over whatever should stay, and commit again.",
      )
    : t("The file was deleted. Your text is kept below.");
  return notice(
    "bad",
    h(".stack", h("b", message), h("p", advice), current.revision && [diff(lines), theirs], h(".tools", choices)),
  );
}
