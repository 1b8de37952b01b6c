"""A task done once with a model, and then again with none: python weekly_chore.py URL"""

import sys

import browse_url

first = browse_url.run(task='Search for "kettle".', start_url=sys.argv[1])
again = browse_url.replay(first, var={"search": "teapot"})
if again.error:
    sys.exit(again.error.message)
print(again.status, f"with {again.usage.input_tokens} tokens")
