"""From a method's chances of the kinds of query to a set of examples, and how sure it is of them."""
