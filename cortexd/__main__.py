"""The `cortexd` command. The hook is split off here, before anything slow is imported."""

import gc
import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & set(sys.argv):
        from cortexd.hosts import hook

        hook.main(sys.argv[2:])
    # Imports and ingest make many objects and hardly a cycle; collecting as often as by default costs a tenth.
    gc.set_threshold(200_000, 10, 20)
    # Other packages' plugins would be shown the settings, keys included, and looking for them slows every command.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from cortexd import cli

    cli.main()


if __name__ == "__main__":
    main()
