import ember

square = ember.array([[1, 2], [3, 4]], "gpu")
assert (square @ square).tolist() == [[7, 10], [15, 22]]
