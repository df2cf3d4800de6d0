"""A process that dies before or after any write, and a store that fails one."""

from itertools import count

from certpipe.model.errors import StoreError
from certpipe.store.engine.database import Database
from certpipe.store.engine.guarded import GuardedDatabase


class Crash(BaseException):
    pass


class MortalDatabase(Database):
    """Dies at its `writes`-th write, and then does nothing more, as a killed process would."""

    def __init__(self, database, writes=None, *, landed=False):
        self.__dict__ = dict(database.__dict__)
        self._fatal, self._landed, self.dead = writes, landed, False
        self._writes = count(1)  # an import writes from two threads

    def _run(self, action):
        if self.dead:
            raise Crash
        return super()._run(action)

    def insert_block(self, table, block, *arguments):
        # Leases run on the server's real clock, which no seed controls.
        if block and table != "leases":
            self._write(lambda: super(MortalDatabase, self).insert_block(table, block, *arguments))

    def execute(self, sql, /, **parameters):
        self._write(lambda: super(MortalDatabase, self).execute(sql, **parameters))

    def _write(self, write):
        fatal = next(self._writes) == self._fatal
        if not fatal or self._landed:
            write()
        if fatal:
            self._strike()

    def _strike(self):
        self.dead = True
        raise Crash


class MortalStore(MortalDatabase, GuardedDatabase):
    """The same for what `open_store` gives, which goes on looking for damage."""

    struck = False

    def _strike(self):
        self.struck = True
        super()._strike()


class FailingStore(MortalStore):
    """Fails its `writes`-th write and no other, so that a caller who overlooks the error can carry on."""

    def _strike(self):
        self.struck = True
        raise StoreError("The write failed.")
