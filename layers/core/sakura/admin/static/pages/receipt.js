// A review's receipt: every finding, whether or not it was raised, what became of it, and which files were read.

import { address } from "../address.js";
import { h } from "../dom.js";
import { count, t } from "../language.js";
import { user } from "../session.js";
import { card, diff, dotted, notice, outside, prose } from "../widgets.js";
import { badge, countedLater, OUTCOMES, READINGS, SEVERITIES } from "../words.js";

export default function drawReceipt({ run, receipt, outcomes, files, left_out }) {
  const drawn = (findings) => findings.map((each) => finding(run, each, outcomes[each.id]));
  const more = (list) => left_out[list] && h("p.muted", t("{count} more are not shown.", { count: left_out[list] }));
  const apart = (title, about, findings, list) =>
    findings.length && card(title, h("p.muted", about), findings, list && more(list));
  const leading = [
    ...drawn(receipt.findings.filter((each) => each.lead)),
    ...receipt.fixed.map((each) => finding(run, each, { outcome: "fixed" })),
  ];
  const folded = drawn(receipt.findings.filter((each) => !each.lead));
  const closed = receipt.waived.map((each) =>
    finding(run, each.finding, { ...each, outcome: each.how === "resolved" ? "ignored" : "dismissed" }),
  );
  const withheld = receipt.withheld.map((each) => finding(run, { ...each.finding, memory: [each.entry] }));
  return [
    receipt.warnings.map((warning) => notice("warn", prose(warning))),
    receipt.summary && card(t("Summary"), h("p.written", prose(receipt.summary))),
    card(
      t("Findings"),
      leading.length ? leading : h("p.muted", whyNone(receipt, files)),
      more("findings"),
      more("fixed"),
      dropped(receipt.dropped),
      Object.values(outcomes).some(({ outcome }) => outcome === "open") && countedLater(),
    ),
    apart(t("Also worth a look"), t("These stand folded in the review's body, and count like the others."), folded),
    apart(t("Closed by a maintainer"), t("These no longer count."), closed, "waived"),
    apart(
      t("Not checked"),
      t("The second look failed, so these were not raised."),
      drawn(receipt.unverified),
      "unverified",
    ),
    apart(t("Withheld"), t("A maintainer dismissed this kind of finding before."), withheld, "withheld"),
    apart(t("Filtered"), t("These are under min_severity, and were not raised."), drawn(receipt.filtered), "filtered"),
    card(
      t("Files"),
      Object.keys(READINGS).map((status) => files[status] && filesWith(status, files[status], receipt)),
    ),
  ];
}

function whyNone({ status, findings, waived, withheld, filtered, unverified }, files) {
  if (findings.length) return t("No finding leads this review.");
  if (waived.length) return t("No finding is open.");
  if (withheld.length + filtered.length + unverified.length) return t("No finding was raised.");
  if (status === "checks_only") return t("No model read this change. The checks found nothing.");
  if (!files.reviewed && !files.unchanged) return t("No file was read, so this says nothing about the change.");
  return t("Nothing was found in the files that were read.");
}

function finding(run, found, fate) {
  const entry = (name) => {
    const href = address("memory", { repository: run.repository, containing: `entries/${name}` });
    return user().admin ? h("a", { href }, name) : name;
  };
  const lines = (sign, text) => (text ? text.replace(/\n$/, "").split("\n") : []).map((line) => sign + line);
  const code =
    found.suggestion === null ? lines(" ", found.quote) : [...lines("-", found.quote), ...lines("+", found.suggestion)];
  return h(
    "article.finding",
    h("header", badge(SEVERITIES, found.severity), h("h3", prose(found.title)), fate && badge(OUTCOMES, fate.outcome)),
    h("small.muted.mono", `${found.path}:${found.line}`),
    h("p.written", prose(found.body)),
    code.length && diff(code),
    found.memory.length && h("small.muted", t("From memory:"), " ", dotted(...found.memory.map(entry))),
    (fate?.by || fate?.reason) && h("blockquote", dotted(fate.by && outside(fate.url, fate.by), fate.reason)),
  );
}

function dropped({ unquoted, refuted, duplicate, filtered }) {
  const causes = dotted(
    unquoted && t("{count} quoted code that is not there", { count: unquoted }),
    refuted && t("{count} refuted on a second look", { count: refuted }),
    duplicate && t("{count} said twice", { count: duplicate }),
    filtered && t("{count} filtered by settings", { count: filtered }),
  );
  return causes.length && h("small.muted", t("Dropped:"), " ", causes);
}

function filesWith(status, total, receipt) {
  const files = receipt.files.filter((file) => file.status === status);
  const lines = files.map((file) => h("li", h("span.mono", file.path), file.reason && h("span.muted", file.reason)));
  const rest = total > files.length && h("li.muted", t("{count} more are not shown.", { count: total - files.length }));
  const open = status === "unread" || total <= 10;
  return h("details", { open }, h("summary", badge(READINGS, status), count(total)), h("ul.files", lines, rest));
}
