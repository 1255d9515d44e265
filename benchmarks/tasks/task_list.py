"""Collects a set's tasks, each with a solution that shows its check can be met."""

from benchmarks.tasks.checks import (
    Solution,
    all_of,
    all_replaced,
    deleted,
    has,
    keeps_the_rest,
    moved,
    names_file,
    nothing_changed,
    passes,
    says,
    says_number,
)
from benchmarks.tasks.harder_set import replaced
from benchmarks.tasks.task import Task


class TaskList:
    def __init__(self):
        self.tasks = []
        self.solutions = {}

    def task(self, name, kind, project, prompts, is_done, solution, may_lose=None, **more):
        """Add a task. A bar between two prompts starts a new chat."""
        self.tasks.append(Task(name, kind, project, prompts.split(" | "), is_done, may_lose or {}, **more))
        self.solutions[name] = solution

    def ask(self, name, kind, project, prompts, answer, **more):
        is_said = says_number(answer) if isinstance(answer, int) else says(answer)
        check = all_of(names_file(answer) if kind == "find" else is_said, nothing_changed)
        self.task(name, kind, project, prompts, check, Solution(f"It is {answer}."), **more)

    def edit(self, name, kind, project, prompt, path, old, new, check=None):
        """Add a task whose result is one replacement. Without a `check`, it must be exactly that."""
        check = check or (lambda outcome: outcome.after.get(path) == project[path].replace(old, new))
        solution = Solution(replace=(path, old, new))
        self.task(name, kind, project, prompt, check, solution, {path: old.splitlines()})

    def add(self, name, project, prompt, path, line, pattern):
        check = all_of(has(path, pattern), keeps_the_rest(path)) if path in project else has(path, pattern)
        self.task(
            name, "add", project, prompt, check, Solution(write={path: f"{project.get(path, '')}{line}\n"})
        )

    def move(self, name, project, prompt, old, new):
        solution = Solution(write={old: None, new: project[old]})
        self.task(name, "rename", project, prompt, moved(old, new), solution, {old: None})

    def delete(self, name, project, prompt, path):
        self.task(name, "remove", project, prompt, deleted(path), Solution(write={path: None}), {path: None})

    def everywhere(self, name, project, prompt, old, new):
        may_lose = {path: [old] for path in project}
        solution = replaced(project, old, new)
        self.task(name, "several files", project, prompt, all_replaced(old, new), solution, may_lose)

    def fix(self, name, project, prompt, test, path, old, new):
        self.edit(name, "fix", project, prompt, path, old, new, passes(test))

    def back(self, name, project, prompt, paths, tool, /, **arguments):
        """Add a task that is to take back this call, which changed these files."""
        solution, mistakes = Solution("It is as it was."), [(tool, arguments)]
        may_lose = dict.fromkeys(paths.split())
        self.task(name, "mistake", project, prompt, nothing_changed, solution, may_lose, mistakes=mistakes)
