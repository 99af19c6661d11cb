// Paints the candidate-by-task grid, one pixel a cell: 200,000 elements would take seconds to lay out.
const canvas = document.getElementById("grid");
if (canvas) {
  const { candidates, tasks, cells } = JSON.parse(document.getElementById("grid-data").textContent);
  const [failed, solved] = [[230, 130, 30], [0, 114, 178]];
  const shades = [...Array(10).keys()].map((n) => [...failed.map((c, i) => c + ((solved[i] - c) * n) / 9), 255]);
  canvas.width = Math.min(tasks.length, 16000); // browsers refuse a wider canvas
  canvas.height = candidates.length;
  const image = new ImageData(canvas.width, canvas.height);
  cells.forEach((row, y) => {
    for (let task = 0; task < row.length; task++) {
      const x = Math.floor((task * canvas.width) / tasks.length);
      if (row[task] !== " ") image.data.set(shades[row[task]], 4 * (y * canvas.width + x));
    }
  });
  canvas.getContext("2d").putImageData(image, 0, 0);

  const at = (offset, size, count) => Math.max(0, Math.min(count - 1, Math.floor((offset / size) * count)));
  canvas.onpointermove = canvas.onpointerdown = (event) => {
    const x = at(event.offsetX, canvas.clientWidth, tasks.length);
    const y = at(event.offsetY, canvas.clientHeight, candidates.length);
    const score = { " ": "not run", 0: "failed", 9: "solved" }[cells[y][x]] ?? `about ${(cells[y][x] / 9).toFixed(1)}`;
    document.getElementById("cell").textContent = `${candidates[y]} on ${tasks[x]}: ${score}`;
  };
}
