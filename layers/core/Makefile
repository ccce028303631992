# `sam build` runs this in a temporary copy of the folder, so the project is found from this file's own path.
# The shell cuts that path, since make's own functions would split it at a space.
ROOT := $(shell dirname "$(strip $(MAKEFILE_LIST))")/../..
PACKAGES := $(ARTIFACTS_DIR)/python

build-CoreLayer:
	# opensearch-py asks for 18 MB of gRPC, which it never imports. Only the terminal uses rich and its 9 MB of Pygments.
	uv export --quiet --project "$(ROOT)" --frozen --no-dev --no-emit-project --prune opensearch-protobufs \
		--prune rich -o "$(ARTIFACTS_DIR)/requirements.txt"
	uv pip install --quiet --no-deps -r "$(ARTIFACTS_DIR)/requirements.txt" --target "$(PACKAGES)" \
		--python-version 3.12 --python-platform x86_64-manylinux_2_28 --only-binary :all:
	cp -R sakura "$(PACKAGES)/"
	# A layer is read-only, so what is not compiled here is compiled at every cold start. Zip files blur times.
	uv run --quiet --no-project --python 3.12 python -m compileall -qq -f -j 0 --invalidation-mode unchecked-hash "$(PACKAGES)"
