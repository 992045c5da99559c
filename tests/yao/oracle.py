"""A serial YAO in Python, written from the language's rules alone. It runs on complex numbers, so
that a complex step gives derivatives to rounding."""

import itertools
import re

import numpy as np


class Graph:
    def __init__(self, text):
        self.trajectories, self.spaces, self.modules, self.orders, self.steps = {}, {}, {}, {}, {}
        lines = [re.split(r"#|//|\|", line)[0].split() for line in text.splitlines()]
        values = {words[1]: words[2] for words in lines if words[:1] == ["defval"]}
        lines = [[re.sub(r"\w+", lambda m: values.get(m[0], m[0]), w) for w in words]
                 for words in lines if words]
        readers = {"traj": self.add_trajectory, "space": self.add_space, "modul": self.add_module,
                   "ctin": self.connect, "ctinm": self.connect}
        for keyword, *words in lines:
            readers.get(keyword, lambda *_: None)(*words)
        words = iter(itertools.chain(*lines))
        for word in words:
            if word in ("modinspace", "spaceintraj"):
                name = next(words)
                (self.orders if word == "modinspace" else self.steps)[name] = block(words)

    def add_trajectory(self, name, _, uptime, *rest):
        offtime, dt = map(float, rest[:2]) if len(rest) == 3 else (0, 1)
        self.trajectories[name] = dict(uptime=int(uptime), offtime=offtime, dt=dt,
                                       steps=int(rest[-1]))

    def add_space(self, name, _, *rest):
        self.spaces[name] = (tuple(map(int, rest[:-1])), rest[-1])

    def add_module(self, name, _, space, *rest):
        module = dict(code=name, tempo="tempo" in rest)
        if rest[0].startswith("clon"):
            module = dict(self.modules[rest[1]])
        else:
            module["outputs"] = int(rest[rest.index("output") + 1])
        shape, trajectory = self.spaces[space]
        self.modules[name] = dict(module, shape=shape, trajectory=trajectory, inputs={})

    def connect(self, reader, inputs, _, source, *rest):
        places = itertools.product(*map(expand, rest))
        for number, place in zip(expand(inputs), places, strict=True):
            self.modules[reader]["inputs"][int(number)] = (source, int(place[0]) - 1, place[1:])

    def zeros(self):
        """For each module, an array by level, output and point."""
        def levels(module):
            own = self.trajectories[module["trajectory"]]
            return own["uptime"] + own["steps"] if module["tempo"] else 1
        return {name: np.zeros((levels(module), module["outputs"], *module["shape"]), complex)
                for name, module in self.modules.items()}

    def run(self, state, forwards, nudge=None):
        """Each forward takes the outputs to fill, the inputs, the point, the time and its
        trajectory. `nudge` is like `state`, and is added to what modules compute."""
        names = list(self.trajectories)
        schedule = sorted((own["offtime"] + n * own["dt"], names.index(name), n, name)
                          for name, own in self.trajectories.items() if name in self.steps
                          for n in range(own["steps"]))
        for start, _, step, name in schedule:
            time = self.trajectories[name]["uptime"] + step
            for space in self.steps[name]:
                for module, point in walk(self.orders[space], self.spaces[space][0], {}):
                    own = self.modules[module]
                    inputs = [self.read(state, *own["inputs"][k], point, start)
                              for k in sorted(own["inputs"])]
                    place = (time if own["tempo"] else 0, slice(None), *point)
                    forwards[own["code"]](state[module][place], inputs, point, time, name)
                    if nudge:
                        state[module][place] += nudge[module][place]
        return state

    def read(self, state, source, output, place, point, start):
        module, level = self.modules[source], 0
        if module["tempo"]:
            own = self.trajectories[module["trajectory"]]
            level = own["uptime"] + int((start - own["offtime"]) // own["dt"])
            level = min(max(level + int(place[-1][1:] or 0), 0), len(state[source]) - 1)
        at = [point["ijk".index(word[0])] + int(word[1:] or 0) if word[0] in "ijk"
              else int(word) - 1 for word in place[:len(module["shape"])]]
        is_inside = all(0 <= index < size for index, size in zip(at, module["shape"], strict=True))
        return state[source][(level, output, *at)] if is_inside else 0


def expand(word):
    first, dots, last = word.partition("..")
    return [str(n) for n in range(int(first), int(last) + 1)] if dots else [word]


def block(words):
    items = []
    for word in words:
        if word == "forder":
            break
        items.append(block(words) if word == "order" else word)
    return items


def walk(items, shape, point):
    if items and isinstance(items[0], str) and re.fullmatch(r"Y[AB]\d", items[0]):
        axis = int(items[0][2]) - 1
        for index in range(shape[axis])[::-1 if items[0][1] == "B" else 1]:
            yield from walk(items[1:], shape, {**point, axis: index})
        return
    for item in items:
        if isinstance(item, list):
            yield from walk(item, shape, point)
        else:
            yield item, tuple(point[axis] for axis in range(len(shape)))
