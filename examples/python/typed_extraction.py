"""Every row of a listing as a Pydantic model: python typed_extraction.py URL"""

import sys

import browse_url
from pydantic import BaseModel, Field


class Product(BaseModel):
    name: str
    price: float | None = Field(description="Without its currency. Some products have none.")


outcome = browse_url.run(task="List every product.", start_url=sys.argv[1], schema=list[Product], read_only=True)
if outcome.status != "done" or outcome.data is None:
    sys.exit(f"{outcome.status}: {outcome.error}")
for product in outcome.data:
    print(f"{product.name}: {product.price}")
