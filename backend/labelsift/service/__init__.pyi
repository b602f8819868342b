from . import doctor, export, noise, preflight, projects, second_look, status, versions

__all__ = ["doctor", "export", "noise", "preflight", "projects", "second_look", "status", "versions"]
