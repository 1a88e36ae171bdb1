"""Works out what changed SQL would do to tables that exist. Nothing here does I/O."""
