"""Background work. Rows say what is to be done; the queue's messages only wake the workers."""
