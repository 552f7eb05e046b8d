"""Real daemons, libfirn clients and Redis under random faults. Start it with ./dev chaos."""
