"""PostgreSQL's index for finding a piece of text. Without one, as on SQLite, a search reads every row."""

import logging
from typing import Any

from django.db import DatabaseError, migrations, transaction

logger = logging.getLogger(__name__)


def index(name: str, table: str, where: str = "TRUE") -> migrations.RunPython:
    """On the table's `search_text`."""

    def create(_: Any, editor: Any) -> None:
        if editor.connection.vendor != "postgresql":
            return
        statement = f"CREATE INDEX {name} ON {table} USING gin (search_text gin_trgm_ops) WHERE {where}"
        try:
            with transaction.atomic():
                editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        except DatabaseError as error:
            logger.warning("Search will be slow until pg_trgm is installed and `%s` is run: %s", statement, error)
        else:
            editor.execute(statement)

    return migrations.RunPython(create, lambda _, editor: editor.execute(f"DROP INDEX IF EXISTS {name}"))
