import pytest

from coevolve.benchmarks.math.checker import Checker


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("1e-05", ["0.00001", "10^{-5}", "1e-5", r"\frac{1}{100000}"], ["0.0001", "e-5"]),
        ("2.5E+3", ["2500"], ["2.5"]),
        ("2e-1", ["-1 + 2e"], ["0.2"]),
        ("0.0000001", ["10^{-7}"], ["0.0000004", "0"]),
        ("0", ["0.0"], ["0.0000004"]),
        (r"\frac{1}{30}", ["0.033333"], ["0.03"]),
        ("east", ["east", r"\text{East}"], ["seat"]),
        ("abc", ["cba"], ["ab"]),
        ("2*pi", [r"2\pi"], ["2"]),
        ("1 000", ["1000", "1 000"], ["1", "0"]),
        ("2√3", [r"2\sqrt{3}", "√12"], ["2"]),
        ("π/2", [r"\frac{\pi}{2}"], ["2"]),
        ("45°", [r"45^\circ", "45"], ["44"]),
        ("x**2", ["x^2", "x²"], ["2x"]),
        ("2×10⁻³", ["0.002"], ["2000"]),
        ("1 1/2", ["1.5", "1½"], ["5.5", "0.5"]),
        (r"\frac{√3}{2}", [r"\frac{√3}{2}", r"\frac{\sqrt3}{2}"], ["3/2"]),
        (r"\boxed{2√3}", ["2√3"], ["2"]),
        ("√2.25", ["1.5", "**1.5**"], [r"\sqrt{2}"]),
        ("√π", [r"\sqrt{\pi}"], [r"\pi"]),
        ("½x", ["x/2"], [r"\frac{1}{2x}"]),
        ("1, 2", [r"2} and \boxed{1"], ["2"]),
        ("12", ["12 cm²", "12cm^2", r"12\,\mathrm{cm}^{2}", "12 m²", "12 m/s²"], ["12x²", "12 x²", "13 cm²"]),
        (
            "12",
            [r"12\text{ m}/\text{s}", "12 square units", "12 oranges", "12平方厘米"],
            ["12m", "12ab", "12万"],
        ),
        ("30", ["30°C", "30 ℉", r"30^{\circ}C", r"30\,^\circ\mathrm{C}", "T = 30 K"], ["30C", "31°C"]),
        ("30°C", ["30", "30 degrees Celsius", "30°"], ["30°F"]),
        ("12 cm", ["12", r"12\text{ centimetres}"], ["12 km", r"12\text{ m}"]),
        ("12 m", ["12", "12 meters", "12m"], ["12 h"]),
        ("60 mph", ["60", "60 miles per hour"], ["60 km/h"]),
        (r"4\pi", ["4π cm²", r"4\pi \text{ square feet}"], ["4 cm²"]),
        ("2r", [r"2r\text{ cm}"], ["2"]),
        ("5, 6", [r"5\text{ cm}, 6\text{ cm}", "6 kg and 5 kg"], ["5 cm"]),
        ("5", [r"5\text{ ways}"], [r"5\text{ cm}, 6\text{ cm}", r"5\text{ million}", r"5\text{ or more}"]),
        ("2", [r"2\text{nd}"], ["2m", r"2\mathrm{i}", "2 thirds"]),
        ("2", ["2 months", r"2\text{ paths}"], ["2 + m", "2/m", r"2 \cdot h", "2 + cm"]),
        ("2m", ["m + m", "2 m"], ["2", "2h"]),
        ("$2 m$", ["2m"], ["2"]),
        (r"$2 \mathrm{~m}$", ["2"], ["2 km"]),
        (r"\frac{\sqrt{3}}{4} s^2", [r"\frac{s^2\sqrt3}{4}"], [r"\frac{\sqrt3}{4}", r"\frac{\sqrt3}{4} s"]),
        (r"\pi h^2", [r"h^2 \pi"], [r"\pi", r"\pi h^3"]),
        ("3", [r"3\text{ more apples}", r"3\text{ times a week}"], [r"3\text{ times 2}", r"3\text{ pi}"]),
        ("3", [r"3\:\mathrm{m/s^{2}}", r"3\text{ x-intercepts}"], [r"3\text{ less than n}"]),
        ("25", [r"25\text{ percent}"], [r"26\text{ percent}"]),
        ("0.25", ["25 percent", r"25\text{ per cent}", r"25\,\%"], [r"0.25\text{ percent}", "0.25 per cent"]),
        (r"25\%", [r"25\text{ percent more}", "25"], ["25 cm", "25 men"]),
        ("2", [], ["2 theta", r"2\text{ Delta}", r"2\text{ mu}", "2 phi", r"2\text{ θ}", "2 infinity"]),
        ("2", ["2 roots", "2 logs", "2 sec"], ["2 cosh", "2 sinx", "2 log", r"2\text{ ln 3}", "2 root two"]),
        ("2 theta", ["2 theta"], ["2", "2 alpha"]),
        ("3", ["3 men", "3 Men", "3 ants", "3 cups of tea"], ["3 mgh", "3 axy", "3 abc", "3 xy"]),
        ("3", ["3 fifth graders"], ["3 dozen", r"3\text{ Million}", "3 sixths", "3 hundredths", "3 lakh"]),
        ("3", ["3 units squared"], ["3 squared", r"3\text{ cubed}", r"3\text{ hours 20 minutes}"]),
        ("3 men", ["3", "3 old men", r"3\text{ men in all}"], ["3 women", "3 m"]),
        (
            "2 m^2",
            ["2", "2 m²", "2 square meters", "2 metres squared"],
            ["2 m^3", "2 m", "2 mm", "2 cubic m"],
        ),
        (r"2\mbox{ inches}^2", ["2 sq. in.", r"2\text{ in}^{2}"], [r"2\text{ in}", r"2\mathrm{in^{3}}"]),
        ("2 square units", [r"2\text{ units}^2"], ["2 units", "2 cubic units"]),
        ("9 m/s", [r"9\text{ m}\cdot\text{s}^{-1}", "9 m/s north"], ["9 m", "9 m/s²", "9 s/m", "9 m s"]),
        ("60 miles", ["60 mi"], ["60 mph", r"60\text{ miles an hour}", "60 nautical miles"]),
        ("5 kg", ["5 kg of flour"], ["5 kg per day", "5 kg m"]),
        ("0 cm", ["0"], ["0 kg"]),
        ("5 ohms", [r"5\,\Omega"], ["5 omega"]),
        (
            "5",
            [r"5\text{ Ω}", r"5\mathrm{\mu m}", "5 N", "5 infants"],
            [r"5\text{ r squared}", "5 times two"],
        ),
        ("5 cm and 6 kg", ["6 kg, 5 cm", "5, 6"], ["5 kg, 6 cm", "5 cm, 6 cm"]),
        (r"4:30\text{ p.m.}", [r"4:30\text{ PM}"], [r"4:30\text{ a.m.}"]),
        ("[3, 4]", [r"[3, 4]\text{ cm}"], [r"[3, 5]\text{ cm}"]),
        ("x + c", ["c + x"], ["x + d"]),
        ("5", ["5"], [r"\int \frac{}{}} as 5 {"]),
    ],
)
def test_answers_as_tables_write_them(expected, right, wrong):
    check = Checker.__new__(Checker)  # starting one would turn off this process's logging
    assert [answer for answer in right + wrong if check([expected, rf"\boxed{{{answer}}}"])["right"]] == right


@pytest.mark.parametrize(
    ("solution", "right", "wrong"),
    [
        (r"\boxed{3}. Wait, no: \boxed{5}", ["5"], ["3", "3, 5"]),
        (r"$\boxed{3}$, I mean $\boxed{5}$", ["5"], ["3"]),
        (r"\boxed{1} and \boxed{2}. Actually, \boxed{3} and \boxed{5}", ["3, 5"], ["5", "1, 2, 3, 5"]),
        (r"$x_1 = \boxed{3}$ or $x_2 = \boxed{5}$", ["5, 3"], ["3", "5"]),
        (r"\[\boxed{3} \quad \text{and} \quad \boxed{5}\]", ["3, 5"], ["5"]),
        ("The least is $\\boxed{3}$.\nThe most is $\\boxed{5}$.", ["3, 5", r"\boxed{3}, \boxed{5}"], ["3"]),
        (r"\boxed{1}, \boxed{234}", ["1, 234"], ["1234"]),
        (r"\boxed{\frac{1}{2}} = \boxed{0.5}", ["1/2"], ["1"]),
        (r"\boxed{5} \boxed{5}, in \boxed{} as asked", ["5"], ["55"]),
        (r"\boxed{3 is off. \boxed {\{5, 6\}} of 7", ["5, 6"], ["3", "7"]),
        (r"5, so \boxed{5", [], ["5"]),
        ("The answer is $2m$.", ["2m"], ["2"]),
        (r"The answer is $12 \text{ cm}^2$.", ["12"], ["2"]),
    ],
)
def test_which_boxes_are_the_answer(solution, right, wrong):
    check = Checker.__new__(Checker)
    assert [expected for expected in right + wrong if check([expected, solution])["right"]] == right
