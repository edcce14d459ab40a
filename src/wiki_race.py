"""Where verifiers finds wiki-race."""

from proofground.adapters.verifiers import expose

load_environment, __getattr__ = expose("wiki-race", answer_tag="link")
