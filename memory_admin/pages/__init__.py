"""The pages that a person sees: a module or a package for each screen, with its own `urlpatterns`.

`errors`, `panels` and `posting` are what the screens share. templates/pages/ has a folder for each screen.
"""
