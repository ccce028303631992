// The saved settings, under the changes that are not saved yet.

import { put } from "../api.js";
import { draft } from "../drafts.js";

/** A value as its field shows it. What is typed goes to the server as text, which reads it as it reads config.yml. */
export function asText(value) {
  if (Array.isArray(value)) return value.join("\n");
  return value?.constructor === Object ? JSON.stringify(value) : String(value ?? "");
}

/** A value of null stands for the default. */
export default function settingsForm({ revision, values }) {
  const kept = draft("settings");
  const watchers = [];
  let typedSinceSave = {};
  let problems = {};

  const form = {
    changes: kept.read() ?? {},
    count: () => Object.keys(form.changes).length,
    value: (key) => (key in form.changes ? form.changes[key] : (values[key] ?? null)),
    problem: (key) => problems[key],
    /** `watcher` is called with the key of whatever has changed. */
    watch: (watcher) => watchers.push(watcher),
    announce: (key) => watchers.forEach((watcher) => watcher(key)),
    set(key, value) {
      typedSinceSave[key] = value;
      delete problems[key];
      keep({ ...form.changes, [key]: value });
      form.announce(key);
    },
    /** Marks the fields that the server named in a failure, and throws it on. */
    refused(failure) {
      problems = failure.body?.fields ?? {};
      form.announce();
      throw failure;
    },
    async save() {
      typedSinceSave = {};
      ({ revision, values } = await put("settings", { revision, changes: form.changes }).catch(form.refused));
      keep(typedSinceSave);
    },
    discard: () => keep({}),
  };

  function keep(changes) {
    form.changes = Object.fromEntries(
      Object.entries(changes).filter(([key, value]) => asText(value) !== asText(values[key])),
    );
    if (form.count()) kept.keep(form.changes);
    else kept.drop();
  }

  return form;
}
