"""Reading and writing text: encodings, Markdown, globs, YAML, prompts and translations."""
