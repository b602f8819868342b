from . import doctor, dry_run, export, layout, noise, preflight, projects, second_look, status, versions

__all__ = [
    "doctor",
    "dry_run",
    "export",
    "layout",
    "noise",
    "preflight",
    "projects",
    "second_look",
    "status",
    "versions",
]
