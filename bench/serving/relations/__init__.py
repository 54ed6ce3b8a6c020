"""How tables relate, whatever method scores them: matching columns, shared rows, copies and groups."""
