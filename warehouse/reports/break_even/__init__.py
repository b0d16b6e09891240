"""From what size an accelerator beats the CPU: as a report, as summary files and as a figure."""
