"""The phases of a sprint, each of which leaves one artifact."""

PHASES = ("discovery", "design", "implementation", "verification", "integration", "retrospective")


def artifact_name(cycle_id: int, phase: str) -> str:
    return f"sprint-{cycle_id}-{phase}.md"
