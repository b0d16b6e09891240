"""The whole product on this machine, with no set-up."""
