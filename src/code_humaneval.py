"""Where verifiers finds code-humaneval."""

from proofground.adapters.verifiers import expose

load_environment, __getattr__ = expose("code-humaneval")
