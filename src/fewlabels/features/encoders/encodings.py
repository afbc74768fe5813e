"""The encoder of each kind of column."""

from fewlabels.features.encoders.categories import encode_categories
from fewlabels.features.encoders.numbers import encode_dates, encode_numbers, encode_vectors
from fewlabels.features.encoders.pictures import encode_pictures
from fewlabels.features.encoders.pieces import Encoder
from fewlabels.features.encoders.text import encode_texts

ENCODERS: dict[str, Encoder] = {
    "number": encode_numbers,
    "date": encode_dates,
    "category": encode_categories,
    "text": encode_texts,
    "picture": encode_pictures,
    "vector": encode_vectors,
}
