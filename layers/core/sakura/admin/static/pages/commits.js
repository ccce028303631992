// What a memory run changed: each of its commits, with the diff of each file.

import { get, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { count, t } from "../language.js";
import { card, diff, dotted, notice, outside } from "../widgets.js";

/** An element that fills itself. `brief` leaves the diffs closed, and the card out. */
export default function commits(run, { brief } = {}) {
  const element = h("div");
  const leftOut = (more) => more && h("small.muted", t("{count} more are not shown.", { count: count(more) }));
  const file = ({ path, diff: lines, lines_left_out }) =>
    h(
      "details",
      { open: !brief },
      h("summary.mono", path.replace(".sakura/", "")),
      diff(lines),
      leftOut(lines_left_out),
    );
  const commit = ({ subject, url, files, files_left_out }) =>
    h(
      ".commit",
      h("small.muted", dotted(!brief && subject, outside(url, t("See the commit")))),
      files.map(file),
      leftOut(files_left_out),
    );
  const draw = ({ commits: all }) => all.length && (brief ? all.map(commit) : card(t("Changes"), all.map(commit)));
  get(`${runPath(run)}/commits`).then(
    (answer) => fill(element, draw(answer)),
    (failure) => fill(element, notice("warn", failure.message)),
  );
  return element;
}
