"""From a task to its solution. A module for each family says where its saddle points lie; the engine does the rest."""
