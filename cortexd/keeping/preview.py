"""What `rebuild` would change. It works on a copy, so ingest goes on meanwhile."""

from contextlib import closing
from typing import Any

from cortexd.model.items import SHOWN
from cortexd.recovery import Recovery
from cortexd.views.documents import item_json


def preview_rebuild(recovery: Recovery) -> dict[str, Any]:
    with closing(recovery.open(create=False)) as store:

        def shown() -> dict[str, dict[str, Any]]:
            with store.reading():
                items = store.derived.everything()
            return {item.id: item_json(item, store.settings.zone) for item in items if item.status in SHOWN}

        store.work_on_a_copy()
        before, messages, after = shown(), store.rebuild(), shown()
    return {
        "messages": messages,
        "added": [item for item_id, item in after.items() if item_id not in before],
        "removed": [item for item_id, item in before.items() if item_id not in after],
        "changed": [
            item | {"was": {name: value for name, value in old.items() if item.get(name) != value}}
            for item_id, item in after.items()
            if (old := before.get(item_id, item)) != item
        ],
    }
