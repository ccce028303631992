"""`sakura eval`: reviews changes whose faults are known, and scores the findings."""
