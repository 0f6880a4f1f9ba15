"""The figures. `plan` says which a study has, and loads no matplotlib."""
