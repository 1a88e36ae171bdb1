"""Random queries that Postgres accepts, over tables of integers."""

import random

TABLES = {"a": ("id", "x", "y"), "b": ("id", "v", "x"), "c": ("id", "y", "w")}


class Queries:
    """Two of these with one `seed` write the same queries, but for literals and comments, which follow `noise`."""

    def __init__(self, seed, noise=0):
        self.random, self.noise = random.Random(seed), random.Random(noise)
        self.count = 0

    def query(self):
        return self._query(2, dict(TABLES), [], None)[0]

    def _name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def _chance(self, probability):
        return self.random.random() < probability

    def _number(self):
        return self.noise.choice(["{}", "{} /* it's; */", "{} -- why\n"]).format(self.noise.randrange(1000))

    def _query(self, depth, tables, outer, width):
        """The text of a query and the names of its columns. `outer` is the columns of the queries around it."""
        ctes = []
        for _ in range(self.random.choice([0, 0, 1, 2]) if depth else 0):
            text, columns = self._query(depth - 1, tables, [], None)
            name = self.random.choice([self._name("w"), "c"]) if not ctes else self._name("w")
            columns = [self._name("k") for _ in columns] if (renames := self._chance(0.2)) else columns
            ctes.append(f"{name}{'(' + ', '.join(columns) + ')' if renames else ''} as ({text})")
            tables = tables | {name: tuple(columns)}
        text, columns = self._select(depth, tables, outer, width)
        if depth and self._chance(0.25):
            other = self._select(depth - 1, tables, outer, len(columns))
            operation = self.random.choice(["union", "union all", "except", "intersect"])
            if not operation.startswith("union"):  # The cast keeps the other side from deciding the result's types.
                other = (f"select {', '.join(f'{each}::int' for each in other[1])} from ({other[0]}) e",)
            text = f"({text}) {operation} ({other[0]})"
        return (f"with {', '.join(ctes)} ({text})" if ctes else text), columns

    def _select(self, depth, tables, outer, width):
        source, items, bare = self._from(depth, tables, outer)
        own = [f"{alias}.{column}" for alias, columns in items.items() for column in columns]
        usable = own + [name for name in bare if bare.count(name) == 1 and name != "id"] * 2
        seen = usable + outer

        def value(columns=seen):
            return self._value(depth, columns, tables, own + outer)

        tail = f" where {self._condition(depth, seen, tables, own + outer)}" if self._chance(0.5) else ""
        if width is None and len(set(bare)) == len(bare) and self._chance(0.3):
            return f"select {self.random.choice(['', 'distinct '])}* from {source}{tail}", bare
        names = [self._name("k") for _ in range(width or self.random.randint(1, 3))]
        if width is None and self._chance(0.3):
            names[0] = self.random.choice(["x", "y", "v"])  # It hides a column of that name from ORDER BY alone.
        if self._chance(0.25):
            values = [self.random.choice(usable)] + [f"max({self.random.choice(usable)} + 1)" for _ in names[1:]]
            tail += " group by 1" + (f" having min({self.random.choice(own)}) > 0" if self._chance(0.4) else "")
        else:
            values = [value() for _ in names]
            if self._chance(0.2):
                keys = self.random.choices(usable, k=3)
                values[0] = "lag({}) over (partition by {} order by {})".format(*keys)
        if self._chance(0.25):
            tail += f" order by {self.random.choice([names[0], len(names)])} limit {self._number()}"
        columns = ", ".join(f"{each} as {name}" for each, name in zip(values, names, strict=True))
        return f"select {columns} from {source}{tail}", names

    def _from(self, depth, tables, outer):
        text, items, bare = "", {}, []
        for _ in range(self.random.choice([1, 1, 2, 3])):
            alias, earlier = self._name("t"), [f"{each}.{column}" for each in items for column in items[each]]
            lateral = bool(items) and self._chance(0.3)
            if depth and self._chance(0.3):
                inner, columns = self._query(depth - 1, tables, outer + earlier * lateral, None)
                item = f"{'lateral ' * lateral}({inner}) {alias}"
            else:
                name, lateral = self.random.choice(list(tables)), False
                item, columns = f"{name} {alias}", tables[name]
            kind = self.random.choice(["", "left "] if lateral else ["", "left ", "right ", "full "])
            if not items:
                text, bare = item, list(columns)
            elif bare.count("id") == 1 and "id" in columns and self._chance(0.6):
                text += f" {kind}join {item} using (id)"
                bare = ["id", *(name for name in (*bare, *columns) if name != "id")]
            else:
                text += f" {kind}join {item} on {self.random.choice(earlier)} = {alias}.{self.random.choice(columns)}"
                bare += columns
            items[alias] = columns
        return text, items, bare

    def _value(self, depth, columns, tables, qualified):
        def column():
            return self.random.choice(columns)

        match self.random.randrange(8):
            case 0:
                return f"{column()} + {column()} * {self._number()}"
            case 1:
                return f"coalesce({column()}, {column()})"
            case 2:
                return f"case when {self._condition(depth, columns, tables, qualified)} then {column()} else 0 end"
            case 3 if depth:
                return f"({self._query(depth - 1, tables, qualified, 1)[0]})"
            case 4:
                return self._number()
        return column()

    def _condition(self, depth, columns, tables, qualified):
        column = self.random.choice(columns)
        match self.random.randrange(6):
            case 0 if depth:
                return f"{column} in ({self._query(depth - 1, tables, qualified, 1)[0]})"
            case 1 if depth:
                return f"not exists ({self._query(depth - 1, tables, qualified, None)[0]})"
            case 2:
                return f"{column} in ({', '.join(str(n) for n in range(self.noise.randint(1, 5)))})"
            case 3:
                return f"{column}::text <> '{self.noise.choice(['a', '--', ';', '/*', chr(39) * 2])}'"
        return f"{column} > {self._number()}"
