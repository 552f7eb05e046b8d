# libfirn and the firn command.
