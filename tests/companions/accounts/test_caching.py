from companions.accounts.caching import PersonCache, drop_cached


def test_a_value_is_weighed_again_unless_an_erasure_dropped_it_meanwhile():
    cache, words = PersonCache(share=0.1), ["Tromsø"]
    cache.put(1, words, 10)
    cache.resize(1, words, 30)
    assert (cache.get(1), cache.bytes) == (words, 30)
    drop_cached(1)
    cache.resize(1, words, 50)
    assert (cache.get(1), cache.bytes) == (None, 0)
