-- They have no payments. Their place in the processor's lists means nothing in live mode.
DELETE FROM accounts WHERE NOT live;
DELETE FROM processor_cursors
