"""The model's side, against transformers used plainly."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from contrasent.core.dreaming import Neuron, Offer, Restyling, Stride, Style, score_of
from contrasent.core.errors import InputError, TooLongError, TooShortError
from contrasent.core.sentence import Gap
from contrasent.models.gauges import cheapest_pairing
from tests.support import tiny

TEXT = "The cat sat on the mat."
TEXTS = [TEXT, "We left.", "Nobody's unhappier than I am, 50%.", "The dog sat on the rug."]
STYLE = Style("Thou art\nmost fair.\nGo hence!\n\nFie on thee")
PASSAGES = ["Thou art most fair.", "Go hence!", "Fie on thee"]


def plainly(model, text, module=None):
    """Every layer's states of the text's own pieces or, given a module, that module's input."""
    readout, seen = model._readout, []
    before, after = readout.frame
    own = readout.speller.tokenizer(text, add_special_tokens=False).input_ids
    inputs = readout.inputs([[*before, *own, *after]])
    watched = readout.encoder.get_submodule(module or "")
    with watched.register_forward_pre_hook(lambda _, given: seen.extend(given)):
        states = readout.encoder(**inputs, output_hidden_states=True).hidden_states
    places = slice(len(before), len(before) + len(own))
    return seen[-1][0, places] if module else [layer[0, places] for layer in states]


@pytest.mark.parametrize("architecture", tiny.ARCHITECTURES)
def test_an_activation_is_the_mean_over_the_texts_own_pieces(tiny_model, architecture):
    model = tiny_model(architecture)
    first = 0 if architecture in ("mamba", "rwkv") else 1  # they do not list their embeddings
    wanted = [[plainly(model, text)[first][:, 3].mean().item()] for text in TEXTS]
    assert np.allclose(model.dreamer().measure(Neuron(1, 3), TEXTS), wanted, atol=1e-4)
    offer = Offer(Gap("The", "sat."), ("cat", "unhappier", "dog"))
    assert len(set(model.dreamer().promise(Neuron(2, 3), [offer])[0])) == 3


@pytest.mark.parametrize(
    ("architecture", "neuron", "module", "column"),
    [
        ("bert", Neuron(2, 30, "mlp"), "encoder.layer.1.output.dense", 30),
        ("bert", Neuron(1, 2, "attention", 1), "encoder.layer.0.attention.output.dense", 10),
        ("gpt2", Neuron(1, 63, "mlp"), "h.0.mlp.c_proj", 63),
        ("gpt2", Neuron(2, 7, "attention", 0), "h.1.attn.c_proj", 7),
        ("gpt2", Neuron(2, 5), "ln_f", 5),  # the last block's output, not yet normalised
        ("llama", Neuron(2, 9, "mlp"), "layers.1.mlp.down_proj", 9),
        ("llama", Neuron(2, 1, "attention", 1), "layers.1.self_attn.o_proj", 9),
        ("xlm", Neuron(2, 40, "mlp"), "ffns.1.lin2", 40),
        ("t5", Neuron(1, 4, "mlp"), "block.0.layer.1.DenseReluDense.wo", 4),
        (
            "albert",
            Neuron(2, 4, "mlp"),
            "encoder.albert_layer_groups.0.albert_layers.0.ffn_output",
            4,
        ),
    ],
)
def test_each_site_is_read_where_the_architecture_has_it(
    tiny_model, architecture, neuron, module, column
):
    model = tiny_model(architecture)
    values = plainly(model, TEXT, module)[:, column]
    for position, wanted in ((None, values.mean()), (1, values[1]), (-1, values[-1])):
        at = Neuron(**vars(neuron) | {"position": position})
        assert model.dreamer().measure(at, [TEXT]) == [[pytest.approx(wanted.item(), abs=1e-4)]]


def test_the_two_losses_are_the_papers(tiny_model):
    model, other = tiny_model("bert"), "The dog sat on the rug."
    content = style = 0
    for layer in (1, 2):
        states, own = plainly(model, other)[layer], plainly(model, TEXT)[layer]
        reference = torch.cat([plainly(model, passage)[layer] for passage in PASSAGES])
        grams = [h.T @ h / len(h) for h in (states, reference)]
        content += (states - own).square().sum().item() / 2
        style += (grams[0] - grams[1]).square().sum().item() / 2
    target, dreamer = Restyling(TEXT, STYLE), model.dreamer()
    assert STYLE.passages == PASSAGES
    in_place = dreamer.ascend(target, Stride(other, 0, 1, False)).terms
    assert in_place == pytest.approx((content, style), rel=1e-4)
    (paired, same_style), (none, _) = dreamer.measure(target, [other, TEXT])
    assert 0 < paired <= content * 1.0001
    assert (same_style, none) == pytest.approx((style, 0), rel=1e-4, abs=1e-6)


def test_a_reference_may_be_longer_than_the_model_and_its_length_does_not_count(tiny_model):
    def style_loss(text):
        return tiny_model("bert").dreamer().measure(Restyling(TEXT, Style(text)), [TEXT])[0][1]

    assert style_loss("Go hence!\n" * 700) == pytest.approx(style_loss("Go hence!"), rel=1e-4)
    assert style_loss("go " * 1200) == pytest.approx(style_loss("go " * 400), rel=1e-4)
    assert style_loss("go " * 800 + "thou " * 400) != pytest.approx(style_loss("go " * 400))
    assert style_loss(TEXT) == pytest.approx(0, abs=1e-3)


def test_the_pairing_is_the_cheapest_that_keeps_both_orders():
    def cheapest(costs):
        if costs.size == 1:
            return costs[0, 0]
        rests = (costs[i:, j:] for i, j in ((1, 1), (1, 0), (0, 1)))
        return costs[0, 0] + min(cheapest(rest) for rest in rests if rest.size)

    rng = np.random.default_rng(0)
    for shape in itertools.product((1, 2, 5), repeat=2):
        costs = rng.random(shape)
        assert costs[cheapest_pairing(costs)].sum() == pytest.approx(cheapest(costs))


AIMS = [
    Neuron(2, 3),
    Neuron(1, 20, "mlp", position=2),
    Neuron(2, 1, "attention", 1),
    Restyling("The dog sat on the rug.", STYLE, None, 0.5, 2),
]


@pytest.mark.parametrize("target", AIMS)
def test_gradients_match_finite_differences(tiny_model, target):
    dreamer = tiny_model("bert").dreamer()

    def reach(steps, embeddings=None):
        return dreamer.ascend(target, Stride(TEXT, steps, 0.01, False, None, embeddings))

    start = reach(0).embeddings
    gradient = (reach(1).embeddings - start) / 0.01
    for direction in np.random.default_rng(0).standard_normal((4, *start.shape), np.float32):
        up, down = (score_of(target, reach(0, start + h * direction).terms) for h in (1e-3, -1e-3))
        tolerance = 0.005 * float(np.linalg.norm(gradient))
        assert (up - down) / 2e-3 == pytest.approx((gradient * direction).sum(), abs=tolerance)


def test_a_promise_is_the_first_order_estimate(tiny_model):
    model, target = tiny_model("bert"), Neuron(2, 3)
    dreamer, table = model.dreamer(), model._readout.network.get_input_embeddings().weight.numpy()
    cat, dog = (table[pieces[0]] for pieces in model._speller.words(["cat", "dog"]))

    def score(share):
        embeddings = dreamer.ascend(target, Stride(TEXT, 0, 1, False)).embeddings.copy()
        embeddings[1] = cat + share * (dog - cat)
        return dreamer.ascend(target, Stride(TEXT, 0, 1, False, None, embeddings)).terms[0]

    offers = [
        Offer(Gap("", "left."), ("we",)),
        Offer(Gap("The", "sat on the mat."), ("cat", "dog")),
    ]
    _, (of_cat, of_dog) = dreamer.promise(target, offers)
    assert of_dog - of_cat == pytest.approx((score(0.51) - score(0.49)) / 0.02, rel=0.02)


def test_a_normalized_step_is_a_share_of_the_embeddings_length(tiny_model):
    dreamer = tiny_model("bert").dreamer()
    start, end = (dreamer.ascend(AIMS[0], Stride(TEXT, n, 0.05, True)) for n in (0, 1))
    step = end.embeddings - start.embeddings
    assert np.linalg.norm(step) == pytest.approx(0.05 * np.linalg.norm(start.embeddings), rel=1e-4)
    assert end.drift == pytest.approx(np.linalg.norm(step, axis=1).mean(), rel=1e-4)
    assert end.terms > start.terms


@pytest.mark.parametrize(("layer", "site"), [(1, "block"), (2, "mlp"), (3, "attention")])
@pytest.mark.download
def test_a_step_runs_no_block_beyond_its_layer(tmp_path, layer, site):
    model = tiny.load(tiny.save("bert", tmp_path, num_hidden_layers=4))
    dreamer, entered = model.dreamer(), []
    for number, block in enumerate(model._readout.encoder.encoder.layer, 1):
        block.register_forward_pre_hook(lambda *_, number=number: entered.append(number))
    dreamer.ascend(
        Neuron(layer, 0, site, 0 if site == "attention" else None), Stride(TEXT, 3, 1, False)
    )
    decoding, own = [1, 2, 3, 4], list(range(1, layer + 1))
    assert entered == own * 3 + decoding + own


def test_half_precision_keeps_the_embeddings_in_float32(tiny_model):
    stride = Stride(TEXT, 3, 1e-4, True)
    full, half = (
        tiny_model("bert", **options).dreamer().ascend(AIMS[3], stride)
        for options in ({}, {"precision": "bfloat16"})
    )
    assert half.drift == pytest.approx(full.drift, rel=0.2)
    assert half.terms == pytest.approx(full.terms, rel=0.1)


@pytest.mark.parametrize(
    ("architecture", "target", "message"),
    [
        ("bert", Neuron(0, 0), "no layer 0; choose from 1 to 2"),
        ("bert", Neuron(3, 0), "no layer 3; choose from 1 to 2"),
        ("bert", Neuron(1, 16), "no unit 16 in the output of layer 1; choose from 0 to 15"),
        ("bert", Neuron(1, -1), "no unit -1 .* 0 to 15"),
        ("bert", Neuron(1, 32, "mlp"), "no unit 32 in the MLP .* 0 to 31"),
        ("bert", Neuron(1, 8, "attention", 1), "no unit 8 in head 1; choose from 0 to 7"),
        ("bert", Neuron(1, 0, "attention", 2), "no attention head 2; choose from 0 to 1"),
        (
            "bert",
            Neuron(1, 0, position=7),
            "no position 7; choose from 0 to 6, or from -1 back to -7",
        ),
        ("bert", Restyling(TEXT, STYLE, (2, 8)), "no layer 8; choose from 1 to 2"),
        ("mamba", Neuron(1, 0, "attention", 0), "no attention .* choose the site block"),
        ("mamba", Neuron(1, 0, "mlp"), "no mlp .* choose the site block"),
    ],
)
def test_what_is_out_of_range_is_refused_with_the_range(tiny_model, architecture, target, message):
    with pytest.raises(InputError, match=message):
        tiny_model(architecture).dreamer().check([target], [TEXT], False)


def test_texts_that_do_not_fit_and_steps_that_diverge_are_refused(tiny_model):
    dreamer = tiny_model("bert").dreamer()
    assert dreamer.measure(AIMS[0], ["go " * 510])
    with pytest.raises(TooLongError, match=r"511 pieces .* takes 1 to 510"):
        dreamer.measure(AIMS[0], ["go " * 511])
    with pytest.raises(TooShortError, match="0 pieces"):
        dreamer.measure(AIMS[0], ["\N{ZERO WIDTH SPACE}"])
    for target, rate in itertools.product((AIMS[0], AIMS[3]), (1e9, 1e300)):
        with pytest.raises(InputError, match=r"diverge at the rate .* from 0\.001 to 0\.1"):
            dreamer.ascend(target, Stride(TEXT, 2, rate, False))
    with pytest.raises(InputError, match=r"causal model, with no head .* method fluent"):
        tiny_model("gpt2").dreamer().check(AIMS[:1], [TEXT], True)


def test_callers_who_come_together_read_a_style_once(tiny_model):
    model, rows = tiny_model("bert"), []
    target, dreamer = Restyling(TEXT, Style("Fie on thee now!\n" * 3000)), model.dreamer()
    block = model._readout.encoder.encoder.layer[0]
    with (
        block.register_forward_pre_hook(lambda _, given: rows.append(given[0].shape[:2])),
        ThreadPoolExecutor(3) as pool,
    ):
        list(pool.map(dreamer.prepare, [target] * 3))
    assert sum(count for count, length in rows if length != 9) == 3000  # the content has 9


def test_a_word_is_left_in_its_gap_with_its_marks_as_they_are_typed(tiny_model):
    model, seen = tiny_model("roberta"), []
    gaps = [Gap("He said,", "now.", replaces='"go,"'), Gap("", 'said, "go," now.', replaces="he")]
    table = model._readout.network.get_input_embeddings()
    with table.register_forward_pre_hook(lambda _, given: seen.extend(given[0].tolist())):
        assert [len(words) for words in model.propose(gaps, 3, 0)] == [3, 3]
    assert {model._speller.tokenizer.decode(row[1:-1]) for row in seen} == {'He said, "go," now.'}
