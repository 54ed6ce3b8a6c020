"""What the task takes from SQL: a query's pattern and skeleton, and a database's schema."""

from twinbench.tasks.patterns.sql.parsing import check_dialect
from twinbench.tasks.patterns.sql.patterns import CONSTITUENTS
from twinbench.tasks.patterns.sql.structure import structure_of

__all__ = ["CONSTITUENTS", "check_dialect", "structure_of"]
