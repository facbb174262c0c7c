"""The library of clauses and layouts, and the change sets that carry a change into the templates that use it."""
