"""Statements with words left out, repeated or swapped give an answer, and never an exception."""

import os
import random

from lineway.rules.check.comparison import compare
from lineway.rules.check.outline import outline
from lineway.rules.check.results import Comparing, Difference, Outline, Outlining
from lineway.rules.sql.dialects import DIALECTS
from lineway.rules.sql.results import Schema
from tests.support.sql_queries import Queries

SEEDS = range(int(os.environ.get("LINEWAY_TEST_SEEDS", "60")))
STATEMENTS = [
    'alter table s . t add ( a int , "" text ) , drop column b , rename c to d , alter e type int',
    "create table t ( a int , like u ) ; create view v ( a ) as ( select * , t . * from t ) ; drop table t",
    "with x as ( select 1 ) update t set a = 1 ; alter table t rename to u ; select a into b from c",
    "select cast ( a as int ) , ( select 1 ) from unnest ( x ) u , lateral ( values ( 1 ) ) v group by all order by 2",
]


def damaged(sql, dice):
    words = sql.split(" ")
    for _ in range(dice.randint(1, 2)):
        at = dice.randrange(len(words))
        words[at : at + dice.randint(0, 2)] = dice.choices(words, k=dice.randint(0, 1))
    return " ".join(words)


def test_no_text_raises():
    for seed in SEEDS:
        dice = random.Random(seed)
        for sql in (Queries(seed).query(), *STATEMENTS):
            text, dialect = damaged(sql, dice), dice.choice(DIALECTS)
            assert isinstance(outline(text, dialect, Outlining("m.sql")), Outline)
            assert isinstance(compare([text, sql], dialect, Comparing("v", Schema((), False), ())), Difference)
